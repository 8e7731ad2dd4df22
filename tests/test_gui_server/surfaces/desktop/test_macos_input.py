"""The macOS driver against a mock of Quartz, which records the posted events."""

import operator
import runpy
import sys
from contextlib import closing
from unittest.mock import MagicMock, call

import pytest

from gui_protocol.errors import ActionError
from gui_server.surfaces.desktop.macos import input_source
from gui_server.surfaces.desktop.macos.input_source import InputSourceError, select_keyboard_layout

CONTROL, NUMERIC_PAD, FUNCTION = 1 << 18, 1 << 21, 1 << 23


@pytest.fixture
def quartz(monkeypatch):
    monkeypatch.setitem(sys.modules, "Quartz", quartz := MagicMock())
    quartz.CGEventCreateKeyboardEvent = lambda source, code, down: (code, down)
    return quartz


def create_driver():
    return runpy.run_module("gui_server.surfaces.desktop.macos.driver")["MacDriver"]()


@pytest.mark.parametrize(
    ("key", "code", "key_flags"), [("left", 123, FUNCTION | NUMERIC_PAD), ("f2", 120, FUNCTION), ("tab", 48, 0)]
)
def test_key_event_has_flags_of_physical_key(quartz, key, code, key_flags):
    with closing(create_driver()) as driver:
        driver.press_key(["ctrl"], key)
    assert [recorded.args for recorded in quartz.CGEventSetFlags.call_args_list] == [
        ((59, True), CONTROL),
        ((code, True), CONTROL | key_flags),
        ((code, False), CONTROL | key_flags),
        ((59, False), 0),
    ]


def test_both_permissions_are_requested_and_named(quartz):
    quartz.CGRequestScreenCaptureAccess.return_value = quartz.CGRequestPostEventAccess.return_value = False
    with pytest.raises(ActionError, match=r"Screen & System Audio Recording.*Device Control and Data Access"):
        create_driver()


def create_carbon(source_type, status=0):
    carbon = MagicMock(CFEqual=operator.eq)
    carbon.TISCopyCurrentKeyboardInputSource.return_value = "current"
    carbon.TISCopyCurrentASCIICapableKeyboardLayoutInputSource.return_value = "ABC"
    carbon.TISGetInputSourceProperty.return_value = source_type
    carbon.TISSelectInputSource.return_value = status
    return carbon


@pytest.mark.parametrize(("source_type", "expected"), [("mode", [call("ABC"), call("current")]), ("layout", [])])
def test_only_input_method_is_replaced_and_restored(source_type, expected):
    carbon = create_carbon(source_type)
    with select_keyboard_layout(carbon, "type", "layout"):
        assert carbon.TISSelectInputSource.call_args_list == expected[:1]
    assert carbon.TISSelectInputSource.call_args_list == expected


def test_failed_layout_selection_raises():
    carbon = create_carbon("mode", status=-50)
    with pytest.raises(InputSourceError, match="-50"), select_keyboard_layout(carbon, "type", "layout"):
        pass


def test_no_key_is_posted_if_child_process_fails(quartz, monkeypatch):
    monkeypatch.setattr(input_source, "__file__", "missing.py")
    with closing(create_driver()) as driver, pytest.raises(ActionError, match="could not be suspended"):
        driver.type_text("text")
    quartz.CGEventPost.assert_not_called()
