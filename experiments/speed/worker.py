"""Runs one parser in its own process, with one JSON request per stdin line and one response per stdout line."""

import csv
import json
import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image


class Clicksight:
    def reset_state(self):
        """Creates a new parser, so that its caches are empty."""
        import grounding

        self.parser = grounding.Parser("cpu")
        self.parser.parse(np.asarray(Image.open(sys.argv[2]).convert("RGB")))

    def read_lines(self, pixels, path):
        return [(e.box, e.value or e.text) for e in self.parser.parse(pixels).elements if e.kind != "icon"]


class RapidOcr:
    engine = None

    def reset_state(self):
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # this process does not import grounding, which sets it
        from rapidocr import RapidOCR

        if self.engine is None:
            self.engine = RapidOCR()
            self.engine(sys.argv[2])

    def read_lines(self, pixels, path):
        ocr_result = self.engine(np.ascontiguousarray(pixels[..., ::-1]))
        boxes = (
            []
            if ocr_result.boxes is None
            else [[*box.min(0).tolist(), *box.max(0).tolist()] for box in ocr_result.boxes]
        )
        return list(zip(boxes, ocr_result.txts or [], strict=True))


class Tesseract:
    def reset_state(self):
        """Tesseract is a command, so its times include starting and decoding."""

    def read_lines(self, pixels, path):
        language = "chi_sim" if "chinese" in path else "eng"
        command = ["tesseract", path, "-", "-l", language, "--psm", "11", "tsv"]
        one_thread = os.environ | {"OMP_THREAD_LIMIT": "1"}  # on two cores, its threads only slow it
        table = subprocess.run(command, capture_output=True, text=True, check=True, env=one_thread).stdout.splitlines()
        words = [row for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE) if row["text"]]
        boxes = ([int(word[key]) for key in ("left", "top", "width", "height")] for word in words)
        return [([x, y, x + w, y + h], word["text"]) for (x, y, w, h), word in zip(boxes, words, strict=True)]


if __name__ == "__main__":
    reader = {"clicksight": Clicksight, "RapidOCR": RapidOcr, "Tesseract": Tesseract}[sys.argv[1]]()
    for path, needs_reset in map(json.loads, sys.stdin):
        if needs_reset:
            reader.reset_state()
        pixels = np.asarray(Image.open(path).convert("RGB"))
        start = time.perf_counter()
        lines = reader.read_lines(pixels, path)
        elapsed = 1000 * (time.perf_counter() - start)
        # Not getrusage, whose peak starts at that of the parent process.
        peak = int(Path("/proc/self/status").read_text().partition("VmHWM:")[2].split()[0]) / 1024
        print(json.dumps({"ms": elapsed, "lines": lines, "peak_mb": peak}), flush=True)
