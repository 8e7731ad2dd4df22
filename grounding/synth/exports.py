"""Exports a dataset as a contact sheet, as COCO or as YOLO. Images keep their file names."""

import json
import shutil
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from grounding.dataset import LABEL_KINDS, Sample
from grounding.errors import GroundingError
from grounding.html_gallery import Card, write_gallery

_SHEET_IMAGE_COUNT = 48
_COLORS = {"text": "red", "icon": "#00b200"}
_VALIDATION_INTERVAL = 20  # one sample in 20 goes to YOLO's `val` split


def write_contact_sheet(path: Path, samples: list[Sample]) -> None:
    cards = (
        Card(
            sample.image_path,
            [(label["box"], _COLORS.get(label["kind"], "blue")) for label in sample.labels],
            [f"{sample.image_path.name} {sample.scene}", " · ".join(i["text"] for i in sample.instructions[:10])],
        )
        for sample in samples[:: max(1, len(samples) // _SHEET_IMAGE_COUNT)][:_SHEET_IMAGE_COUNT]
    )
    write_gallery(
        path, f"{len(samples)} screens", "Text is red, icons are green, and widgets blue.", {"A sample": cards}
    )


def write_coco(directory: Path, samples: list[Sample]) -> None:
    images, annotations = [], list[dict[str, object]]()
    for image_id, sample, path, width, height in _copy_images(directory, samples, split=False):
        images.append({"id": image_id, "file_name": path.name, "width": width, "height": height})
        for label in sample.labels:
            x1, y1, x2, y2 = label["box"]
            box = [x1, y1, round(x2 - x1, 1), round(y2 - y1, 1)]
            record = {"id": len(annotations) + 1, "image_id": image_id, "bbox": box, "area": round(box[2] * box[3], 1)}
            category = {"category_id": LABEL_KINDS.index(label["kind"]) + 1, "iscrowd": 0}
            attributes = {"text": label["text"], "checked": label["checked"]}
            annotations.append(record | category | {"attributes": attributes})
    categories = [{"id": index, "name": kind} for index, kind in enumerate(LABEL_KINDS, 1)]
    document = {"info": {}, "licenses": [], "images": images, "annotations": annotations, "categories": categories}
    (directory / "annotations.json").write_text(json.dumps(document), encoding="utf-8")


def write_yolo(directory: Path, samples: list[Sample]) -> None:
    for _, sample, path, width, height in _copy_images(directory, samples, split=True):
        lines = []
        for label in sample.labels:
            x1, y1, x2, y2 = label["box"]
            coordinates = ((x1 + x2) / 2 / width, (y1 + y2) / 2 / height, (x2 - x1) / width, (y2 - y1) / height)
            lines.append(f"{LABEL_KINDS.index(label['kind'])} {' '.join(f'{value:.6f}' for value in coordinates)}\n")
        label_path = directory / "labels" / path.parent.name / f"{path.stem}.txt"
        label_path.parent.mkdir(parents=True, exist_ok=True)
        label_path.write_text("".join(lines), encoding="utf-8")
    (directory / "data.yaml").write_text(
        f"train: images/train\nval: images/val\nnames: {json.dumps(LABEL_KINDS)}\n", encoding="utf-8"
    )


def _copy_images(directory: Path, samples: list[Sample], split: bool) -> Iterator[tuple[int, Sample, Path, int, int]]:
    if directory.exists() and any(directory.iterdir()):
        raise GroundingError(f"{directory} is not empty. Choose a new export directory.")
    if duplicates := [
        stem for stem, count in Counter(sample.image_path.stem for sample in samples).items() if count > 1
    ]:
        raise GroundingError(f"Several images are named {duplicates[0]!r}, and an export requires unique file names.")
    for image_id, sample in enumerate(samples, 1):
        split_name = ("val" if image_id % _VALIDATION_INTERVAL == 1 else "train") if split else ""
        path = directory / "images" / split_name / sample.image_path.name
        path.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(sample.image_path, path)
        with Image.open(path) as image:
            yield image_id, sample, path, *image.size
