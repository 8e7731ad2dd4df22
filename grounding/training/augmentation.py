"""Batches of random crops, augmented with the degradations of real screenshots."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from grounding.dataset import Sample
from grounding.image import Pixels, load_image
from grounding.training.detector_labels import Table, build_element_table, build_region_table, stack_tables

WIDTH, HEIGHT = 320, 192
_CROPS_PER_SCREEN = 6  # decoding a screen costs more than cropping it
_SHUFFLE_POOL_SIZE = 600  # crops are shuffled in a pool, so that a batch mixes many screens
_MAX_UPSCALED_HEIGHT = 22  # pixels, of the label that a crop is centered on

type Example = tuple[Pixels, Pixels, Table, Table]


def generate_batches(samples: list[Sample], batch_size: int, rng: np.random.Generator) -> Iterator[list[NDArray[Any]]]:
    """Yield batches of augmented pixels, unaugmented pixels, element tables and region tables indefinitely."""
    pool: list[Example] = []
    tables: dict[Path, tuple[Table, Table]] = {}
    while True:
        for sample in (samples[index] for index in rng.permutation(len(samples))):
            if sample.image_path not in tables:
                tables[sample.image_path] = build_element_table(sample), build_region_table(sample)
            pixels = load_image(sample.image_path)
            pool += [_sample_crop(pixels, *tables[sample.image_path], rng) for _ in range(_CROPS_PER_SCREEN)]
            while len(pool) >= batch_size + min(_SHUFFLE_POOL_SIZE, len(samples)):
                batch = [pool.pop(rng.integers(len(pool))) for _ in range(batch_size)]
                augmented, unaugmented, elements, regions = zip(*batch, strict=True)
                yield [np.stack(augmented), np.stack(unaugmented), stack_tables(elements), stack_tables(regions)]


def _sample_crop(pixels: Pixels, elements: Table, regions: Table, rng: np.random.Generator) -> Example:
    zoom = rng.uniform(0.72, 1.3) if rng.random() < 0.4 else 1.0
    x, y = rng.uniform(0, pixels.shape[1]), rng.uniform(0, pixels.shape[0])
    if len(elements) and rng.random() < 0.7:
        x1, y1, _, y2 = elements[rng.integers(len(elements)), :4].tolist()
        if y2 - y1 < _MAX_UPSCALED_HEIGHT and rng.random() < 0.2:
            zoom = rng.uniform(1.3, 2)  # most real programs are captured at scale 1, and many displays have scale 2
        x, y = x1 + rng.uniform(-0.4, 0.4) * WIDTH / zoom, y1 + rng.uniform(-0.4, 0.4) * HEIGHT / zoom
    width, height = round(WIDTH / zoom), round(HEIGHT / zoom)
    left = int(max(0, min(x - width / 2, pixels.shape[1] - width)))
    top = int(max(0, min(y - height / 2, pixels.shape[0] - height)))
    crop = pixels[top : top + height, left : left + width]
    padded = cv2.copyMakeBorder(crop, 0, height - crop.shape[0], 0, width - crop.shape[1], cv2.BORDER_REPLICATE)
    interpolation = (cv2.INTER_AREA, cv2.INTER_LINEAR, cv2.INTER_CUBIC)[rng.integers(3)]
    resized = np.asarray(cv2.resize(padded, (WIDTH, HEIGHT), interpolation=interpolation), np.uint8)

    def crop_table(table: Table) -> Table:
        x1, y1, x2, y2 = table.T[:4]
        rows: Table = table[(x2 > left) & (y2 > top) & (x1 < left + width) & (y1 < top + height)]
        rows[:, :4] = (rows[:, :4] - (left, top, left, top)) * zoom
        return rows

    return _augment_crop(resized, rng), resized, crop_table(elements), crop_table(regions)


def _augment_crop(crop: Pixels, rng: np.random.Generator) -> Pixels:
    image: cv2.typing.MatLike = crop
    if rng.random() < 0.15:
        image = cv2.transform(image, np.eye(3)[rng.permutation(3)])
    if rng.random() < 0.05:
        image = cv2.bitwise_not(image)
    if rng.random() < 0.2:
        contrast = rng.uniform(0.45, 1.0)
        image = cv2.convertScaleAbs(image, alpha=contrast, beta=rng.uniform(0, 255 * (1 - contrast)))
    if rng.random() < 0.1:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 0.9))
    if rng.random() < 0.1:  # screen sharing sends a smaller image, which the viewer scales back
        ratio = rng.uniform(0.65, 0.95)
        size = round(WIDTH * ratio), round(HEIGHT * ratio)
        image = cv2.resize(cv2.resize(image, size, interpolation=cv2.INTER_AREA), (WIDTH, HEIGHT))
    if rng.random() < 0.22:
        _, jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 95))])
        image = np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR))
    return np.asarray(image, np.uint8)
