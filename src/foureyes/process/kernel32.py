"""The Windows functions that we call, and what they tell about one process."""

import _winapi
import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from ctypes import byref, c_size_t, c_uint64, c_void_p
from ctypes.wintypes import BOOL, DWORD, HANDLE, LPCWSTR, LPWSTR, UINT
from typing import Any

assert sys.platform == "win32"

TERMINATE, QUERY_LIMITED_INFORMATION, SYNCHRONIZE = 0x1, 0x1000, 0x100000
ERROR_ACCESS_DENIED, ERROR_INVALID_PARAMETER = 5, 87
MAX_PATH_LENGTH = 32_768
KILLED_EXIT_CODE = 1

unchecked = ctypes.WinDLL("kernel32", use_last_error=True)


def _function(name: str, *argtypes: Any, restype: Any = BOOL) -> Any:
    """A function that raises OSError where it would return zero."""

    def check(result: Any, *_: object) -> Any:
        if not result:
            raise ctypes.WinError(ctypes.get_last_error())
        return result

    function = unchecked[name]
    function.argtypes, function.restype, function.errcheck = argtypes, restype, check
    return function


create_job = _function("CreateJobObjectW", c_void_p, LPCWSTR, restype=HANDLE)
set_job = _function("SetInformationJobObject", HANDLE, DWORD, c_void_p, DWORD)
query_job = _function("QueryInformationJobObject", HANDLE, DWORD, c_void_p, DWORD, c_void_p)
terminate_job = _function("TerminateJobObject", HANDLE, UINT)
init_attributes = _function("InitializeProcThreadAttributeList", c_void_p, DWORD, DWORD, c_void_p)
set_attribute = _function("UpdateProcThreadAttribute", c_void_p, DWORD, c_size_t, c_void_p, c_size_t, *[c_void_p] * 2)
create_process = _function(
    "CreateProcessW", LPCWSTR, LPWSTR, c_void_p, c_void_p, BOOL, DWORD, c_void_p, LPCWSTR, c_void_p, c_void_p
)
_get_times = _function("GetProcessTimes", HANDLE, *[c_void_p] * 4)
_get_image = _function("QueryFullProcessImageNameW", HANDLE, DWORD, LPWSTR, c_void_p)


def birth_of(pid: int) -> str | None:
    """When the process with this pid was born, or None if none of ours runs."""
    with _opened(pid) as handle:
        if handle is None or _winapi.WaitForSingleObject(handle, 0) != _winapi.WAIT_TIMEOUT:
            return None
        times = [c_uint64() for _ in range(4)]
        _get_times(handle, *map(byref, times))
        return str(times[0].value)


def name_of(pid: int) -> str:
    path = ctypes.create_unicode_buffer(MAX_PATH_LENGTH)
    with suppress(OSError), _opened(pid) as handle:
        _get_image(handle, 0, path, byref(DWORD(MAX_PATH_LENGTH)))
    return os.path.basename(path.value)


def send_signal(pid: int, birth: str, number: int) -> None:
    """Kill that very instance, if it still runs and we may. There is no gentler signal here."""
    # A pid isn't reused while a handle to its process is open.
    with suppress(PermissionError), _opened(pid, TERMINATE) as handle:
        if handle is not None and birth_of(pid) == birth:
            _winapi.TerminateProcess(handle, KILLED_EXIT_CODE)


@contextmanager
def _opened(pid: int, rights: int = 0) -> Iterator[int | None]:
    try:
        handle = _winapi.OpenProcess(rights | QUERY_LIMITED_INFORMATION | SYNCHRONIZE, False, pid)
    except OSError as error:
        if error.winerror not in (ERROR_ACCESS_DENIED, ERROR_INVALID_PARAMETER):
            raise
        handle = None
    try:
        yield handle
    finally:
        if handle is not None:
            _winapi.CloseHandle(handle)
