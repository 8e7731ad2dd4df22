"""Integrity levels. UIPI drops input to a process of a higher level, and SendInput does not report that."""

import ctypes
import os
from contextlib import ExitStack
from ctypes import POINTER, byref, c_ubyte, c_uint32, c_void_p
from typing import Any

_PROCESS_QUERY_LIMITED_INFORMATION, _TOKEN_QUERY, _TOKEN_INTEGRITY_LEVEL = 0x1000, 0x8, 25
_ERROR_ACCESS_DENIED = 5
_HIGH_LEVEL = 0x3000
_LABEL_WORD_COUNT = 32  # a TOKEN_MANDATORY_LABEL, which starts with a pointer to the SID that follows it


class IntegrityChecker:
    def __init__(self) -> None:
        self._kernel32: Any = ctypes.WinDLL("kernel32", use_last_error=True)  # type: ignore[attr-defined]
        self._advapi32: Any = ctypes.WinDLL("advapi32", use_last_error=True)  # type: ignore[attr-defined]
        self._kernel32.OpenProcess.restype = c_void_p
        self._advapi32.GetSidSubAuthorityCount.restype = POINTER(c_ubyte)
        self._advapi32.GetSidSubAuthority.restype = POINTER(c_uint32)
        self._own_level = self.get_level(os.getpid())

    def is_higher(self, process_id: int) -> bool:
        return self.get_level(process_id) > self._own_level

    def get_level(self, process_id: int) -> int:
        """Returns 0 for a process that has exited, and the elevated level if access to its token is denied."""
        token, label = c_void_p(), (c_void_p * _LABEL_WORD_COUNT)()
        with ExitStack() as handles:
            process = c_void_p(self._kernel32.OpenProcess(_PROCESS_QUERY_LIMITED_INFORMATION, False, process_id))
            if process:
                handles.callback(self._kernel32.CloseHandle, process)
            if not process or not self._advapi32.OpenProcessToken(process, _TOKEN_QUERY, byref(token)):
                return _HIGH_LEVEL if ctypes.get_last_error() == _ERROR_ACCESS_DENIED else 0  # type: ignore[attr-defined]
            handles.callback(self._kernel32.CloseHandle, token)
            size = ctypes.sizeof(label)
            if not self._advapi32.GetTokenInformation(token, _TOKEN_INTEGRITY_LEVEL, label, size, byref(c_uint32())):
                return 0
        sid = c_void_p(label[0])
        return int(self._advapi32.GetSidSubAuthority(sid, self._advapi32.GetSidSubAuthorityCount(sid)[0] - 1)[0])
