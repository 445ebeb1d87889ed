"""Times a function or a command in a process of its own, so that it can be stopped and its memory read."""

import multiprocessing
import os
import resource
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import redirect_stdout
from dataclasses import dataclass
from io import StringIO
from multiprocessing.connection import Connection
from statistics import median

import psutil

MEGABYTE = 2**20
MEMORY_CAP = 6000  # megabytes; an exact kernel on 100,000 rows would ask for 80,000
REPEAT_FOR = 0.5  # seconds


@dataclass(frozen=True)
class Timing:
    """Wall-clock seconds, and the megabytes by which the work raised the peak of resident memory.

    Work that was `stopped` needs more than `seconds`. Work with a `fault` has no time at all.
    """

    seconds: float = 0.0
    megabytes: float | None = None
    stopped: bool = False
    fault: str = ""

    @property
    def finished(self) -> bool:
        return not (self.stopped or self.fault)

    def __str__(self) -> str:
        if self.fault:
            return self.fault
        if self.stopped:
            return f"> {self.seconds:g} s"
        return f"{1000 * self.seconds:.3g} ms" if self.seconds < 0.9995 else f"{self.seconds:.3g} s"


def fastest(timings: Mapping[str, Timing]) -> tuple[str, Timing]:
    return min(timings.items(), key=lambda item: (bool(item[1].fault), item[1].stopped, item[1].seconds))


def ratio(slow: Timing, fast: Timing) -> str:
    """How many times longer `slow` takes; nothing unless both finished."""
    if not (slow.finished and fast.finished):
        return ""
    times = slow.seconds / fast.seconds
    return f"{times:.0f}×" if times >= 10 else f"{times:.2g}×"


def time_call(work: Callable[[], object], cap: float) -> Timing:
    """The median of as many calls as fit in half a second, in a fork that inherits our imports."""
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    child = context.Process(target=_repeat, args=(work, sender))
    child.start()
    sender.close()
    deadline = time.perf_counter() + cap + REPEAT_FOR
    try:
        while not receiver.poll(0.1):
            if psutil.Process(child.pid).memory_info().rss > MEMORY_CAP * MEGABYTE:
                return Timing(fault="out of memory")
            if time.perf_counter() > deadline:
                return Timing(cap, stopped=True)
        return receiver.recv()
    except EOFError:
        return Timing(fault="crashed")
    finally:
        child.kill()
        child.join()


def _repeat(work: Callable[[], object], sender: Connection) -> None:
    before, times, megabytes = _peak_megabytes(), list[float](), None
    try:
        while sum(times) < REPEAT_FOR:
            with redirect_stdout(StringIO()):  # some peers print
                start = time.perf_counter()
                work()
                times.append(time.perf_counter() - start)
            megabytes = _peak_megabytes() - before if megabytes is None else megabytes
    except MemoryError:
        sender.send(Timing(fault="out of memory"))
    except Exception as error:
        print(f"{type(error).__name__}: {error}", file=sys.stderr)
        sender.send(Timing(fault="failed"))
    else:
        sender.send(Timing(median(times), megabytes))


def _peak_megabytes() -> float:
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / MEGABYTE


def time_python(arguments: Sequence[object], cap: float) -> Timing:
    """One run of ``python ARGUMENTS`` from start to exit."""
    command = [sys.executable, *map(str, arguments)]
    start = time.perf_counter()
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, start_new_session=True
    ) as child:
        try:
            complaint = child.communicate(timeout=cap)[1]
        except subprocess.TimeoutExpired:
            return Timing(cap, stopped=True)
        finally:
            if child.poll() is None:
                os.killpg(child.pid, signal.SIGKILL)  # with any workers of its own
    if child.returncode:
        print(complaint.decode(errors="replace")[-500:], file=sys.stderr)
        return Timing(fault="failed")
    return Timing(time.perf_counter() - start)
