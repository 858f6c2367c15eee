"""A Windows Job Object: a set of processes that none of them can leave, and that dies with its last handle."""

import _winapi
import ctypes
import subprocess
import sys
from collections.abc import Sequence
from ctypes import Structure, byref, c_size_t, c_void_p, sizeof
from ctypes.wintypes import DWORD, HANDLE, LARGE_INTEGER, LPWSTR, WORD

from . import kernel32

assert sys.platform == "win32"

ACCOUNTING_INFORMATION, PROCESS_ID_LIST, EXTENDED_LIMIT_INFORMATION = 1, 3, 9
KILL_ON_JOB_CLOSE = 0x2000
ATTRIBUTE_HANDLE_LIST, ATTRIBUTE_JOB_LIST = 0x20002, 0x2000D
CREATE_UNICODE_ENVIRONMENT, EXTENDED_STARTUPINFO_PRESENT = 0x400, 0x80000
# With a hidden console of its own, the child doesn't get the Ctrl-C meant for its owner.
CREATION_FLAGS = CREATE_UNICODE_ENVIRONMENT | EXTENDED_STARTUPINFO_PRESENT | subprocess.CREATE_NO_WINDOW
MAX_LISTED_PIDS = 16_384


class BasicLimits(Structure):
    _fields_ = (
        ("user_times", LARGE_INTEGER * 2),
        ("flags", DWORD),
        ("working_set", c_size_t * 2),
        ("process_limit", DWORD),
        ("affinity", c_size_t),
        ("classes", DWORD * 2),
    )


class ExtendedLimits(Structure):
    _fields_ = (("basic", BasicLimits), ("io_counters", LARGE_INTEGER * 6), ("memory", c_size_t * 4))


class Accounting(Structure):
    _fields_ = (
        ("times", LARGE_INTEGER * 4),
        ("page_faults", DWORD),
        ("total", DWORD),
        ("active", DWORD),
        ("terminated", DWORD),
    )


class PidList(Structure):
    _fields_ = (("assigned", DWORD), ("listed", DWORD), ("pids", c_size_t * MAX_LISTED_PIDS))


class StartupInfo(Structure):
    _fields_ = (
        ("size", DWORD),
        ("names", LPWSTR * 3),
        ("window", DWORD * 7),
        ("flags", DWORD),
        ("show", WORD),
        ("reserved_size", WORD),
        ("reserved", c_void_p),
        ("streams", HANDLE * 3),
        ("attributes", c_void_p),
    )


class ProcessInfo(Structure):
    _fields_ = (("process", HANDLE), ("thread", HANDLE), ("pid", DWORD), ("thread_id", DWORD))


class Job:
    def __init__(self) -> None:
        self._handle: int = kernel32.create_job(None, None)
        limits = ExtendedLimits(BasicLimits(flags=KILL_ON_JOB_CLOSE))
        try:
            kernel32.set_job(self._handle, EXTENDED_LIMIT_INFORMATION, byref(limits), sizeof(limits))
        except OSError:
            self.close()
            raise

    def spawn(
        self, executable: str, line: str, cwd: str | None, env: dict[str, str], streams: Sequence[int]
    ) -> tuple[int, int]:
        """Start a process that is in the job from birth and inherits only `streams`. Return its pid and handle."""
        jobs = (HANDLE * 1)(self._handle)
        inherited = (HANDLE * len(set(streams)))(*set(streams))
        size = c_size_t()
        kernel32.unchecked.InitializeProcThreadAttributeList(None, 2, 0, byref(size))  # Fails, and so tells the size.
        attributes = ctypes.create_string_buffer(size.value)
        kernel32.init_attributes(attributes, 2, 0, byref(size))
        try:
            kernel32.set_attribute(attributes, 0, ATTRIBUTE_JOB_LIST, jobs, sizeof(jobs), None, None)
            kernel32.set_attribute(attributes, 0, ATTRIBUTE_HANDLE_LIST, inherited, sizeof(inherited), None, None)
            startup = StartupInfo(
                size=sizeof(StartupInfo),
                flags=subprocess.STARTF_USESTDHANDLES,
                streams=(HANDLE * 3)(*streams),
                attributes=ctypes.addressof(attributes),
            )
            variables = "".join(f"{name}={env[name]}\0" for name in sorted(env, key=str.upper))
            block, text = ctypes.create_unicode_buffer(variables), ctypes.create_unicode_buffer(line)
            info = ProcessInfo()
            kernel32.create_process(
                executable, text, None, None, True, CREATION_FLAGS, block, cwd, byref(startup), byref(info)
            )
        finally:
            kernel32.unchecked.DeleteProcThreadAttributeList(attributes)
        _winapi.CloseHandle(info.thread)
        return info.pid, info.process

    def is_empty(self) -> bool:
        accounting = Accounting()
        kernel32.query_job(self._handle, ACCOUNTING_INFORMATION, byref(accounting), sizeof(accounting), None)
        return not accounting.active

    def pids(self) -> list[int]:
        listing = PidList()
        kernel32.query_job(self._handle, PROCESS_ID_LIST, byref(listing), sizeof(listing), None)
        return list(listing.pids[: listing.listed])

    def terminate(self) -> None:
        kernel32.terminate_job(self._handle, kernel32.KILLED_EXIT_CODE)

    def close(self) -> None:
        _winapi.CloseHandle(self._handle)
