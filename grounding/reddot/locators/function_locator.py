"""A locator that calls a user's function."""

import importlib
import inspect
import math
import re
import sys
import traceback
from pathlib import Path

from grounding.errors import GroundingError
from grounding.image import Pixels
from grounding.reddot.locators.interface import Prediction

FUNCTION_NAME = re.compile(r"\w+(\.\w+)*:\w+")


class FunctionLocator:
    """`name` is `module:function`. The function takes an RGB array and returns (x, y) or None; it may be async."""

    def __init__(self, name: str) -> None:
        self.name = name
        module_name, _, function_name = name.partition(":")
        if (directory := str(Path.cwd())) not in sys.path:
            sys.path.append(directory)  # last, so that its files cannot shadow an installed package
        try:
            self._function = getattr(importlib.import_module(module_name), function_name)
        except Exception as error:  # the module can raise anything
            raise GroundingError(f"--locator {name} cannot be imported: {type(error).__name__}: {error}") from error

    async def locate(self, pixels: Pixels) -> Prediction:
        try:
            point = self._function(pixels)
            point = await point if inspect.isawaitable(point) else point
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            cause = f"{type(error).__name__} at {frame.filename}, line {frame.lineno}: {error}"
            raise GroundingError(f"--locator {self.name} raised {cause}") from error
        if point is None:
            return Prediction(None)
        try:
            x, y = map(float, () if isinstance(point, str | bytes) else point)
        except TypeError, ValueError:
            raise GroundingError(f"--locator {self.name} must return (x, y) or None, not {point!r:.80}.") from None
        return Prediction((x, y) if math.isfinite(x) and math.isfinite(y) else None)
