"""Selects the driver for this platform. Drivers, and therefore numpy, are imported only by `create_driver`."""

import os
import sys
from contextlib import suppress
from typing import TYPE_CHECKING

from gui_protocol.errors import ActionError
from gui_server.surfaces.desktop.errors import XwaylandError
from gui_server.surfaces.desktop.virtual_display import VirtualDesktop

if TYPE_CHECKING:
    from gui_server.surfaces.desktop.driver import DesktopDriver


def has_display() -> bool:
    return sys.platform in ("win32", "darwin") or bool(os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY"))


def get_desktop_error() -> str | None:
    """Returns why the desktop is unavailable and how to fix that, or None. Does not connect."""
    if has_display():
        return None
    return (
        "There is no desktop, because DISPLAY is not set. MCP hosts often strip it: "
        "add DISPLAY and XAUTHORITY, or WAYLAND_DISPLAY and XDG_RUNTIME_DIR, to this server's `env`. "
        "The browser works without them."
    )


def create_driver(virtual_desktop: VirtualDesktop | None) -> DesktopDriver:
    if virtual_desktop:
        virtual_desktop.start_server()
    if message := get_desktop_error():
        raise ActionError("surface_unavailable", message)
    if sys.platform == "win32":
        from gui_server.surfaces.desktop.windows.driver import WindowsDriver

        return WindowsDriver()
    if sys.platform == "darwin":
        from gui_server.surfaces.desktop.macos.driver import MacDriver

        return MacDriver()
    from gui_server.surfaces.desktop.x11.driver import X11Driver

    if os.environ.get("DISPLAY"):  # it takes precedence, because it may name Xvfb inside a Wayland session
        with suppress(XwaylandError):
            driver = X11Driver()
            if virtual_desktop:
                virtual_desktop.start_programs(driver)
            return driver
    return _create_wayland_driver()


def _create_wayland_driver() -> DesktopDriver:
    from gui_server.surfaces.desktop.wayland.connection import WaylandConnection
    from gui_server.surfaces.desktop.wayland.portal_driver import PortalDriver
    from gui_server.surfaces.desktop.wayland.wlroots_driver import WlrootsDriver, has_wlroots_protocols

    connection = WaylandConnection()
    if has_wlroots_protocols(connection):
        return WlrootsDriver(connection)
    connection.close()
    return PortalDriver()
