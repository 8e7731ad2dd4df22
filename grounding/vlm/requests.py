"""Sends one prompt with at most one image to a model."""

from grounding.image import Pixels, encode_png
from model_clients import Model, Picture, User, load_model

_LOCAL_MAX_TOKENS = 80  # small models generate overlong replies


def load_vlm(name: str) -> Model:
    return load_model(name, max_tokens=_LOCAL_MAX_TOKENS if name.startswith("local:") else None)


async def send_image_prompt(model: Model, prompt: str, image: Pixels | None) -> str:
    reply = await model.reply("", [User(prompt, [] if image is None else [Picture(encode_png(image), "image/png")])])
    return "The model refused." if reply.refused else reply.text  # an explanation may contain numbers
