"""Selects the accessibility tree for a driver."""

import sys

from gui_server.surfaces.desktop.accessibility.tree import AccessibilityTree
from gui_server.surfaces.desktop.driver import DesktopDriver


def create_tree(driver: DesktopDriver) -> AccessibilityTree | None:
    """Returns None on a Wayland compositor other than sway, where the positions of windows are unknown."""
    if sys.platform == "win32":
        from gui_server.surfaces.desktop.accessibility.uia import UiaTree

        return UiaTree()
    if sys.platform == "darwin":
        from gui_server.surfaces.desktop.accessibility.macos_ax import AxTree

        return AxTree()
    from gui_server.surfaces.desktop.accessibility.atspi.sway_layers import find_sway_socket
    from gui_server.surfaces.desktop.accessibility.atspi.sway_tree import SwayTree
    from gui_server.surfaces.desktop.accessibility.atspi.tree import AtspiTree
    from gui_server.surfaces.desktop.wayland.wlroots_driver import WlrootsDriver
    from gui_server.surfaces.desktop.x11.driver import X11Driver

    if isinstance(driver, WlrootsDriver) and (socket_path := find_sway_socket(driver.compositor_process_id)):
        return SwayTree(socket_path)
    return AtspiTree() if isinstance(driver, X11Driver) else None
