"""Capture, input and window geometry on the explorer's X display."""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from PIL import ImageGrab
from Xlib import XK, X, display, error
from Xlib.ext import xtest

from grounding.geometry import Box, Point
from grounding.image import Pixels


class WindowLayout(NamedTuple):
    window_count: int
    window_id: int
    window_box: Box
    """The topmost managed window, with its frame."""
    popup_boxes: list[Box]
    """Menus, drop-down lists and tooltips, from the bottom of the stack."""


class XDisplay:
    def __init__(self, display_name: str) -> None:
        self._display = display.Display(display_name)
        self._display_name = display_name
        screen = self._display.screen()
        self._root = screen.root
        self.screen_box = Box(0, 0, screen.width_in_pixels, screen.height_in_pixels)

    def close(self) -> None:
        self._display.close()

    def read_layout(self) -> WindowLayout | None:
        """Return None if no managed window is mapped."""
        windows, popup_boxes = [], []
        for window in self._root.query_tree().children:
            with suppress(error.BadWindow, error.BadDrawable):  # destroyed since the query
                attributes = window.get_attributes()
                if attributes.map_state != X.IsViewable or attributes.win_class == X.InputOnly:
                    continue
                box = self._read_box(window)
                if min(box.width, box.height) < 12:
                    continue
                # The window manager's frames are override-redirect too, but only a client's window has a class.
                if attributes.override_redirect and window.get_wm_class():
                    popup_boxes.append(box)
                else:
                    windows.append((window.id, box))
        return WindowLayout(len(windows), *windows[-1], popup_boxes) if windows else None

    def _read_box(self, window: Any) -> Box:
        geometry = window.get_geometry()
        box = Box(geometry.x, geometry.y, geometry.x + geometry.width, geometry.y + geometry.height)
        return box.intersect_box(self.screen_box)

    def capture_screen(self) -> Pixels:
        return np.asarray(ImageGrab.grab(xdisplay=self._display_name))

    def click_point(self, point: Point) -> None:
        xtest.fake_input(self._display, X.MotionNotify, x=point.x, y=point.y)
        xtest.fake_input(self._display, X.ButtonPress, X.Button1)
        xtest.fake_input(self._display, X.ButtonRelease, X.Button1)
        self._display.sync()

    def press_keys(self, *keysym_names: str) -> None:
        keycodes = [self._display.keysym_to_keycode(XK.string_to_keysym(name)) for name in keysym_names]
        for keycode in keycodes:
            xtest.fake_input(self._display, X.KeyPress, keycode)
        for keycode in reversed(keycodes):
            xtest.fake_input(self._display, X.KeyRelease, keycode)
        self._display.sync()
