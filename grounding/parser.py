"""Parses an image to a Screen: detection, OCR, icon classification, assembly, label association and ids."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import batched, groupby
from pathlib import Path

import cv2

from grounding.detector.decoding import decode_groups
from grounding.detector.detection import Detector, DetectorOutput, extract_detections
from grounding.detector.photo_detection import find_photos
from grounding.element import Element
from grounding.errors import CudaError
from grounding.icon_classifier.classifier import IconClassifier
from grounding.image import ImageLike, Pixels, load_image
from grounding.inference.devices import choose_device
from grounding.layout.assembly import assemble_elements, select_icon_inputs, select_ocr_inputs
from grounding.layout.attributes import apply_attributes
from grounding.layout.key_glyphs import compute_line_boxes
from grounding.layout.label_association import attach_labels
from grounding.layout.reading_order import assign_ids
from grounding.layout.suggestions import correct_suggestions
from grounding.layout.word_boxes import attach_words
from grounding.ocr.cascade import OcrCascade
from grounding.ocr.preprocessing import expand_to_line_box
from grounding.screen import Screen
from model_clients.cuda import report_cpu_fallback

_MAX_CACHED_PIXELS = 9_000_000  # one image per size: a 4K screen, or the regions of a page that need vision
_MAX_CACHED_IMAGES = 64
_MAX_BATCH_PIXELS = 34_000_000  # sixteen 1080p images per GPU batch


class Parser:
    """Holds the models, and caches recent images to recompute only changed regions. A lock serializes threads.

    `weights` is an output directory of `clicksight train`.
    """

    locator_override = None

    def __init__(self, device: str = "auto", weights: str | os.PathLike[str] | None = None) -> None:
        self.device = choose_device(device)
        self._allows_cpu_fallback = device == "auto"
        self._weights_directory = Path(weights) if weights else None
        self._cache: dict[tuple[int, ...], tuple[DetectorOutput, list[Element]]] = {}
        self._lock = threading.Lock()
        try:
            self._load_models()
        except CudaError as error:
            self._fall_back_to_cpu(error)

    def _load_models(self) -> None:
        self._ocr = OcrCascade(self._weights_directory, self.device)
        self._detector = Detector(self._weights_directory, self.device)
        self._icon_classifier = IconClassifier(self._weights_directory, self.device)

    def _fall_back_to_cpu(self, error: CudaError) -> None:
        if not self._allows_cpu_fallback:
            raise error
        report_cpu_fallback(error.reason)
        self.device = "cpu"
        self._cache.clear()
        self._load_models()

    def _run_inference[T](self, operation: Callable[[], T]) -> T:
        """Runs `operation` under the lock. With the device "auto", a CUDA failure retries it on the CPU."""
        with self._lock:
            try:
                return operation()
            except CudaError as error:
                self._fall_back_to_cpu(error)
            return operation()

    def parse(self, image: ImageLike) -> Screen:
        return self._run_inference(partial(self._parse_pixels, load_image(image)))

    def _parse_pixels(self, pixels: Pixels) -> Screen:
        height, width = size = pixels.shape[:2]
        output, elements = self._cache.pop(size, (None, []))
        if output is None or cv2.norm(output.pixels[:height, :width], pixels, cv2.NORM_INF):
            output = self._detector.compute_maps(pixels, output)
            elements = self._build_elements(output, pixels)
        self._cache[size] = output, elements
        while len(self._cache) > _MAX_CACHED_IMAGES or sum(h * w for h, w in self._cache) > _MAX_CACHED_PIXELS:
            del self._cache[next(iter(self._cache))]
        return Screen(pixels, list(elements), self._weights_directory)

    def parse_many(self, images: Iterable[ImageLike]) -> Iterator[Screen]:
        """Yield screens in input order. On a GPU, consecutive images of the same size are batched."""
        if self.device == "cpu":
            yield from map(self.parse, images)
            return
        for (height, width), group in groupby(map(load_image, images), lambda pixels: pixels.shape[:2]):
            batch_size = _MAX_BATCH_PIXELS // (height * width)
            for batch in batched(group, max(1, batch_size), strict=False):
                outputs = self._run_inference(partial(self._detect_images, batch, single_pass=batch_size > 1))
                for output, pixels in zip(outputs, batch, strict=True):
                    elements = self._run_inference(partial(self._build_elements, output, pixels))
                    yield Screen(pixels, elements, self._weights_directory)

    def _detect_images(self, images: tuple[Pixels, ...], single_pass: bool) -> list[DetectorOutput]:
        if single_pass and self.device != "cpu":  # the ONNX export has a fixed batch size of 1
            return self._detector.compute_batch_maps(images)
        return [self._detector.compute_maps(pixels) for pixels in images]

    def _build_elements(self, output: DetectorOutput, pixels: Pixels) -> list[Element]:
        detected = extract_detections(output, pixels)
        texts, symbols = select_ocr_inputs(detected)
        lines = dict(zip(texts, self._ocr.recognize_lines(pixels, compute_line_boxes(texts, detected)), strict=True))
        ocr_results = lines | dict(
            zip(symbols, self._ocr.recognize_symbols(pixels, [expand_to_line_box(d.box) for d in symbols]), strict=True)
        )
        icons = select_icon_inputs(detected, ocr_results)
        predictions = dict(
            zip(icons, self._icon_classifier.classify_icons(pixels, [d.box for d in icons]), strict=True)
        )
        photos = [Element(0, d.kind, "", d.box, d.box.center, d.score) for d in find_photos(pixels, detected)]
        elements = attach_words(correct_suggestions(assemble_elements(detected, ocr_results, predictions)), lines)
        return assign_ids(apply_attributes(attach_labels(elements) + photos, detected, decode_groups(output.maps)))
