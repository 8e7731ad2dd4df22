"""Detects photos, which the network is trained to ignore, as rectangles without a patch of uniform color."""

import cv2
import numpy as np

from grounding.detector.decoding import Detection
from grounding.geometry import Box
from grounding.image import Pixels

_SAMPLE_STRIDE = 4  # pixels
_MIN_SIDE = 20  # samples
_MIN_FILL_RATIO = 0.7
_MAX_AREA_RATIO = 0.3  # of the image area; a larger photo is wallpaper


def find_photos(pixels: Pixels, detections: list[Detection]) -> list[Detection]:
    gray = cv2.cvtColor(np.ascontiguousarray(pixels[::_SAMPLE_STRIDE, ::_SAMPLE_STRIDE]), cv2.COLOR_RGB2GRAY)
    gradient = cv2.morphologyEx(gray, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    textured = (gradient > 1).view(np.uint8)
    for detection in detections:
        if detection.kind == "text":
            textured[Box(*(edge // _SAMPLE_STRIDE for edge in detection.box)).add_margin(2, 2).slices] = 0
    mask = cv2.morphologyEx(textured, cv2.MORPH_OPEN, np.ones((7, 7), np.uint8))
    photos = []
    for x, y, width, height, area in cv2.connectedComponentsWithStats(mask)[2][1:].tolist():
        box, fill_ratio = Box(x, y, x + width, y + height), area / (width * height)
        has_valid_size = min(width, height) >= _MIN_SIDE and box.area < _MAX_AREA_RATIO * gray.size
        if has_valid_size and fill_ratio > _MIN_FILL_RATIO and gray[box.slices].std() > 20:
            photo_box = Box(*(edge * _SAMPLE_STRIDE for edge in box.add_margin(-1, -1)))
            if not any(detection.box.compute_iou(photo_box) > 0.4 for detection in detections):
                photos.append(Detection("image", photo_box, round(fill_ratio, 3)))
    return photos
