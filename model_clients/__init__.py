"""Clients for hosted and local chat models, behind one interface."""

from model_clients.loader import MODEL_PREFIXES, is_image_rejection, load_model
from model_clients.messages import (
    Call,
    ContextOverflowError,
    Message,
    Model,
    ModelError,
    Outcome,
    Picture,
    Reply,
    Tool,
    User,
)
from model_clients.telemetry import disable_telemetry

disable_telemetry()

__all__ = [
    "MODEL_PREFIXES",
    "Call",
    "ContextOverflowError",
    "Message",
    "Model",
    "ModelError",
    "Outcome",
    "Picture",
    "Reply",
    "Tool",
    "User",
    "is_image_rejection",
    "load_model",
]
