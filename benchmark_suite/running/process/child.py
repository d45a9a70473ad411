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
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe, wait
from pathlib import Path
from typing import Any, TypeVar

import psutil

from benchmark_suite.core.errors import Failure, InputError, Status

Value = TypeVar("Value")

MAX_OUTPUT_BYTES = 100_000_000
KEPT_OUTPUT_BYTES = 64_000
POLL_S = 0.2

# One core a child. XLA ignores the BLAS variables and sizes its thread pool from NPROC.
ONE_THREAD = dict.fromkeys(
    ["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "NPROC"], "1"
)


# JAX would claim most of a GPU's memory for the first process that uses it.
SHARED_GPU = {"XLA_PYTHON_CLIENT_PREALLOCATE": "false"}


class Child:
    """It works in `folder`, and looks for modules in `first` and then wherever this process does."""

    def __init__(self, folder: Path, first: Sequence[Path]) -> None:
        # PYTEST_CURRENT_TEST would tell a fitter the name of its study.
        inherited = {name: value for name, value in os.environ.items() if name != "PYTEST_CURRENT_TEST"}
        self._connection, theirs = Pipe()
        # Only this module is imported before the user's folder joins the path, so nothing can shadow it.
        boot = f"from {__name__} import serve; serve({theirs.fileno()})"
        self._process = subprocess.Popen(
            [sys.executable, "-P", "-u", "-X", "faulthandler", "-c", boot],
            cwd=folder,
            env=SHARED_GPU | inherited | ONE_THREAD,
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
        self._connection.send(
            list(dict.fromkeys(str(folder / entry) for entry in [*map(str, first), *sys.path]))
        )
        self.peak_gb = 0.0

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
            raise Failure(Status.CRASHED, _describe_exit(self._process.returncode), self._output) from None
        except BaseException:
            self.close()
            raise
        if isinstance(error, Failure):
            raise Failure(error.status, error.message, self._output)
        if error is not None:
            raise error
        return value

    def interrupt(self) -> None:
        """End a call that another thread is waiting on."""
        end_family(self._process.pid)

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
                        Status.FLOODED, f"printed more than {MAX_OUTPUT_BYTES // 10**6} MB", self._output
                    )
            if self._connection in ready:
                return
            if not self.alive:
                raise EOFError
            now = time.monotonic()
            if now - start > seconds:
                raise out_of_time(seconds, self._output)
            if now - checked > POLL_S and memory_gb < float("inf"):
                checked = now
                self.peak_gb = max(self.peak_gb, _resident_bytes(self._process.pid) / 1e9)
                if self.peak_gb > memory_gb:
                    raise out_of_memory(memory_gb, self._output)


def out_of_time(seconds: float, output: bytes = b"") -> Failure:
    return Failure(Status.TIMEOUT, f"ran past the time limit of {seconds:g} s", output)


def out_of_memory(gb: float, output: bytes = b"") -> Failure:
    return Failure(Status.MEMORY, f"used more than the memory limit of {gb:g} GB", output)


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


_server: int  # the process that answers


def end_if_forked() -> None:
    """A fitter's forked helper that returns or raises must not answer in its parent's place."""
    if os.getpid() != _server:
        error = sys.exception()
        if isinstance(error, SystemExit):
            os._exit(error.code if isinstance(error.code, int) else error.code is not None)
        os._exit(error is not None)


def serve(descriptor: int) -> None:
    """The child's main loop."""
    global _server
    _server = os.getpid()
    os.set_inheritable(descriptor, False)
    connection = Connection(descriptor)
    sys.path[:] = connection.recv()
    while True:
        request = connection.recv_bytes()
        reply: tuple[Any, BaseException | None]
        try:
            function, arguments = pickle.loads(request)
            try:
                reply = function(*arguments), None
            finally:
                end_if_forked()
        except (InputError, Failure) as error:
            reply = None, error
        except BaseException as error:
            traceback.print_exc()
            reply = None, Failure(Status.RAISED, f"{type(error).__name__}: {error}"[:2000])
        connection.send(reply)
