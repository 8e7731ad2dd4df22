"""clicksight doctor"""

import asyncio
import shutil
import subprocess
import sys
from typing import Annotated

import typer

import grounding
from gui_protocol.errors import ActionError
from gui_server.runtime.surface_pool import SurfacePool
from gui_server.settings import ServerSettings


def run_checks(
    only: Annotated[list[str] | None, typer.Argument(help="The names of the checks to run.")] = None,
) -> None:
    """Check the weights, browser, display, fonts and GPU, and print a fix for each failure."""
    checks = {
        "weights": _check_weights,
        "browser": _check_browser,
        "display": _check_display,
        "fonts": _check_fonts,
        "gpu": _check_gpu,
    }
    if not set(only or ()) <= set(checks):
        raise typer.BadParameter(f"the checks are {', '.join(checks)}")
    has_failure = False
    for name in only or checks:
        try:
            state, detail = "ok", asyncio.run(checks[name]())
        except (grounding.GroundingError, ActionError) as error:
            is_required = bool(only) or name in ("weights", "browser")
            state, detail = "FAIL" if is_required else "no", str(error)
            has_failure |= is_required
        print(f"{name:9}{state:6}{detail}", flush=True)
    raise typer.Exit(has_failure)


async def _check_weights() -> str:
    from PIL import Image, ImageDraw

    image = Image.new("RGB", (320, 96), "white")
    ImageDraw.Draw(image).text((40, 36), "Ready to read", "black", font_size=18)
    if not any(match.sure for match in grounding.parse(image, "cpu").locate("Ready to read")):
        raise grounding.GroundingError("The models load but misread a test image. Reinstall clicksight.")
    return "The detector and the recogniser read a test image."


async def _check_browser() -> str:
    await _capture_surface(ServerSettings("browser", headless=True))
    return "Chromium starts and can be captured."


async def _check_display() -> str:
    height, width, _ = (await _capture_surface(ServerSettings("desktop"))).shape
    return f"The desktop is {width}×{height}."


async def _capture_surface(settings: ServerSettings) -> grounding.Pixels:
    pool = SurfacePool(settings)
    try:
        return await pool.create_surface(settings.surface).capture_pixels()
    finally:
        await pool.close()


async def _check_fonts() -> str:
    if sys.platform != "linux":
        return "The operating system provides the fonts."
    if shutil.which("fc-list") and subprocess.run(["fc-list", ":lang=zh"], capture_output=True).stdout:
        return "The browser can draw Chinese."
    raise ActionError(
        "surface_error", "The browser has no Chinese font. On Debian or Ubuntu: sudo apt-get install fonts-noto-cjk"
    )


async def _check_gpu() -> str:
    if not shutil.which("nvidia-smi"):
        raise grounding.GroundingError(
            "No NVIDIA driver, so the CPU is used. For CUDA, install it and the torch extra."
        )
    import numpy as np

    grounding.parse(np.zeros((64, 64, 3), np.uint8), "cuda")
    return "The detector runs on CUDA."
