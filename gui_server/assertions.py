"""The object that a script's `expect` returns."""

from collections.abc import Callable
from typing import Any

from gui_protocol.errors import ActionError
from gui_server.actions.expectations import ExpectAction, ExpectTextAction, ExpectValueAction


class Expectation:
    """Each method waits up to `timeout` seconds for its condition, and then raises AssertionError."""

    def __init__(self, execute_action: Callable[[ExpectAction], object], phrase: str, timeout: float) -> None:
        self._execute_action = execute_action
        self._arguments = {"phrase": phrase, "timeout": timeout}

    def to_be_visible(self) -> None:
        __tracebackhide__ = True
        self._assert_condition(ExpectTextAction)

    def to_be_gone(self) -> None:
        __tracebackhide__ = True
        self._assert_condition(ExpectTextAction, gone=True)

    def to_have_value(self, value: str) -> None:
        __tracebackhide__ = True
        self._assert_condition(ExpectValueAction, value=str(value))

    def to_be_checked(self, checked: bool = True) -> None:
        __tracebackhide__ = True
        self._assert_condition(ExpectValueAction, value=bool(checked))

    def _assert_condition(self, action_class: type[ExpectAction], **arguments: Any) -> None:
        __tracebackhide__ = True  # pytest then reports the script's own line
        try:
            self._execute_action(action_class.parse_arguments(self._arguments | arguments))
        except ActionError as error:
            if error.failure.code != "timeout":
                raise
            raise AssertionError(str(error)) from None
