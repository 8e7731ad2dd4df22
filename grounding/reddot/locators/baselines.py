"""Locators that need no training."""

import zlib
from typing import NamedTuple

import cv2
import numpy as np

from grounding.image import Pixels
from grounding.reddot.locators.interface import Prediction
from grounding.vlm.coordinate_formats import FloatPoint

_REDNESS_THRESHOLD = 180  # red minus max(green, blue); orange is below it


class Blob(NamedTuple):
    center: FloatPoint
    color: tuple[float, ...]
    roundness: float
    """Area divided by that of the minimum enclosing circle: near 1 for a dot, and 0.64 for a square."""
    area: int


def create_image_rng(pixels: Pixels) -> np.random.Generator:
    """Seed a generator from `pixels`, so that runs are reproducible."""
    return np.random.default_rng(zlib.crc32(np.ascontiguousarray(pixels).data))


def compute_redness(pixels: Pixels) -> Pixels:
    red, green, blue = cv2.split(pixels)
    return np.asarray(cv2.subtract(red, cv2.max(green, blue)))


def find_blobs(pixels: Pixels, mask: Pixels, max_count: int) -> list[Blob]:
    """Return the `max_count` largest connected components of `mask`."""
    _, labels, stats, centroids = cv2.connectedComponentsWithStats(mask)
    blobs = []
    for label in 1 + np.argsort(-stats[1:, 4], kind="stable")[:max_count]:
        x, y, width, height, area = stats[label].tolist()
        is_member = labels[y : y + height, x : x + width] == label
        radius = cv2.minEnclosingCircle(np.argwhere(is_member).astype(np.int32))[1] + 0.3
        color = tuple(pixels[y : y + height, x : x + width][is_member].mean(0).tolist())
        center = centroids[label][0] + 0.5, centroids[label][1] + 0.5
        blobs.append(Blob(center, color, area / (np.pi * radius**2), area))
    return blobs


class RandomLocator:
    name = "chance"

    async def locate(self, pixels: Pixels) -> Prediction:
        x, y = create_image_rng(pixels).uniform(0, pixels.shape[1::-1]).tolist()
        return Prediction((x, y))


class ThresholdLocator:
    """Predicts the centroid of all red pixels."""

    name = "threshold"

    async def locate(self, pixels: Pixels) -> Prediction:
        red = compute_redness(pixels)
        mask = cv2.dilate((red > _REDNESS_THRESHOLD).view(np.uint8), np.ones((3, 3), np.uint8))
        moments = cv2.moments(red * mask)  # weights edge pixels by the dot's coverage
        mass = moments["m00"]
        return Prediction((moments["m10"] / mass + 0.5, moments["m01"] / mass + 0.5) if mass else None)


class RoundestBlobLocator:
    """Predicts the centroid of the roundest connected component of red pixels."""

    name = "roundest"

    async def locate(self, pixels: Pixels) -> Prediction:
        blobs = find_blobs(pixels, (compute_redness(pixels) > _REDNESS_THRESHOLD).view(np.uint8), 200)
        best = max(blobs, key=lambda blob: blob.roundness * (blob.area > 12), default=None)
        return Prediction(best and best.center)
