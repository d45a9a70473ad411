"""A long-lived child process that calls functions within limits of time, memory and output.

Process pools end only their own worker. A fitter may start programs, and these must end with it.
"""

import os
import pickle
import signal
import subprocess
import sys
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from typing import Any, TypeVar

import psutil

from benchmark_suite.core.errors import InputError
from benchmark_suite.store.dependencies import search_path

Value = TypeVar("Value")

MAX_OUTPUT_BYTES = 100_000_000
KEPT_OUTPUT_BYTES = 64_000
POLL_S = 0.2

# One core a child. XLA ignores the BLAS variables and sizes its thread pool from NPROC.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NPROC"], "1"
)


class Failure(Exception):
    """A call that gave no value: its kind in one word, the cause, and the end of what it printed."""

    def __init__(self, status: str, message: str, output: bytes = b"") -> None:
        super().__init__(status, message, output)
        self.status, self.message, self.output = status, message, output

    def __str__(self) -> str:
        return self.message


class Child:
    def __init__(self) -> None:
        self._connection, theirs = Pipe()
        # Only this module is imported before the user's folder joins the path, so nothing can shadow it.
        boot = f"from {__name__} import serve; serve({theirs.fileno()})"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-X", "faulthandler", "-c", boot],
            env=os.environ | ONE_THREAD,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            pass_fds=[theirs.fileno()],
            start_new_session=True,
        )
        theirs.close()
        # However this process ends, SIGKILL too, the guard's input closes and it ends the child.
        guard = f"import sys; sys.stdin.read(); from {__name__} import end_family; end_family({self._process.pid})"
        self._guard = subprocess.Popen(
            [sys.executable, "-P", "-c", guard],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        assert self._process.stdout is not None
        self._printed = self._process.stdout
        os.set_blocking(self._printed.fileno(), False)
        self._connection.send(search_path())

    @property
    def alive(self) -> bool:
        return self._process.poll() is None

    def call(
        self,
        function: Callable[..., Value],
        *arguments: Any,
        seconds: float = float("inf"),
        memory_gb: float = float("inf"),
    ) -> Value:
        """`function(*arguments)` in the child. Any Failure but an exception there ends the child."""
        self._output, self._output_size = b"", 0
        try:
            self._connection.send((function, arguments))
            self._wait(seconds, memory_gb)
            value, error = self._connection.recv()
        except (EOFError, ConnectionError):
            self.close()
            raise Failure("crashed", _describe_exit(self._process.returncode), self._output) from None
        except BaseException:
            self.close()
            raise
        if isinstance(error, Failure):
            raise Failure(error.status, error.message, self._output)
        if error is not None:
            raise error
        return value

    def close(self) -> None:
        if self._connection.closed:
            return
        end_family(self._process.pid)
        self._guard.kill()
        self._guard.communicate()
        self._process.wait()
        self._printed.close()
        self._connection.close()

    def _wait(self, seconds: float, memory_gb: float) -> None:
        start = checked = time.monotonic()
        while True:
            ready = wait([self._connection, self._printed.fileno()], POLL_S)
            while self._printed.fileno() in ready and (chunk := self._printed.read(1 << 20)):
                self._output = (self._output + chunk)[-KEPT_OUTPUT_BYTES:]
                self._output_size += len(chunk)
                if self._output_size > MAX_OUTPUT_BYTES:
                    raise Failure(
                        "flooded", f"printed more than {MAX_OUTPUT_BYTES // 10**6} MB", self._output
                    )
            if self._connection in ready:
                return
            if not self.alive:
                raise EOFError
            now = time.monotonic()
            if now - start > seconds:
                raise Failure("timeout", f"ran past the time limit of {seconds:g} s", self._output)
            if now - checked > POLL_S and memory_gb < float("inf"):
                checked = now
                if _resident_bytes(self._process.pid) > memory_gb * 1e9:
                    raise Failure(
                        "memory", f"used more than the memory limit of {memory_gb:g} GB", self._output
                    )


def end_family(leader: int) -> None:
    """The leader goes first, or it might take what a killed program leaves for a result."""
    groups = [leader]
    for process in _family(leader):
        with suppress(OSError):
            groups.append(os.getpgid(process.pid))
    for group in dict.fromkeys(groups):
        with suppress(OSError):
            os.killpg(group, signal.SIGKILL)


def _family(leader: int) -> list[psutil.Process]:
    """A session's leader, its descendants, and the orphans that are left in their sessions."""
    sessions, family = {leader}, []
    with suppress(psutil.Error):
        sessions |= {process.pid for process in psutil.Process(leader).children(recursive=True)}
    for pid in psutil.pids():
        with suppress(OSError, psutil.Error):
            if os.getsid(pid) in sessions:
                family.append(psutil.Process(pid))
    return family


def _resident_bytes(leader: int) -> int:
    total = 0
    for process in _family(leader):
        with suppress(psutil.Error):  # it has just ended
            total += process.memory_info().rss
    return total


def _describe_exit(code: int) -> str:
    return f"died of a signal: {signal.strsignal(-code)}" if code < 0 else f"exited with status {code}"


def serve(descriptor: int) -> None:
    """The child's main loop."""
    os.set_inheritable(descriptor, False)
    connection = Connection(descriptor)
    sys.path[:] = connection.recv()
    while True:
        request = connection.recv_bytes()
        reply: tuple[Any, BaseException | None]
        try:
            function, arguments = pickle.loads(request)
            reply = function(*arguments), None
        except (InputError, Failure) as error:
            reply = None, error
        except BaseException as error:
            traceback.print_exc()
            reply = None, Failure("raised", f"{type(error).__name__}: {error}"[:2000])
        connection.send(reply)
