"""Scales and encodes the images in results."""

from copy import replace
from functools import lru_cache

import cv2
import numpy as np

from grounding import Box, Pixels, Screen, encode_png, resize_image
from gui_protocol.results import EncodedImage
from gui_server.observation.coordinates import fit_size

_MAX_BYTES = 600_000  # in base64 and with its element list, still under the 1 MiB that clients accept in one event
_MAX_ZOOM = 4


@lru_cache(maxsize=1)
def render_screenshot(screen: Screen, is_marked: bool = False, region: Box | None = None) -> EncodedImage:
    """Returns the whole screen at screenshot size, or its native `region` enlarged."""
    crop = (region or Box(0, 0, *screen.size)).intersect_box(Box(0, 0, *screen.size))
    size = fit_size((crop.width, crop.height), _MAX_ZOOM if region else 1)
    zoom = size[0] / crop.width
    pixels = resize_image(screen.pixels[crop.slices], size)
    if is_marked:
        elements = [
            replace(element, box=Box(*(round(edge * zoom) for edge in element.box.apply_offset(-crop.x1, -crop.y1))))
            for element in screen.elements
            if crop.contains_point(element.point)
        ]
        pixels = np.asarray(Screen(pixels, elements).annotate())
    return _encode_image(pixels)


def _encode_image(pixels: Pixels) -> EncodedImage:
    """Returns a PNG, which keeps text sharp, or the best JPEG within _MAX_BYTES if the PNG is larger."""
    image = EncodedImage(encode_png(pixels), "image/png")
    for quality in (88, 70, 45, 20):
        if len(image.data) <= _MAX_BYTES:
            break
        bgr = cv2.cvtColor(pixels, cv2.COLOR_RGB2BGR)
        image = EncodedImage(cv2.imencode(".jpg", bgr, [cv2.IMWRITE_JPEG_QUALITY, quality])[1].tobytes(), "image/jpeg")
    return image
