"""The virtual device. Each job is a process of its own, so its memory and its death are real.

This module is all that those processes import of the simulator, so it stays free of SciPy.
"""

import multiprocessing
import resource
import signal
import sys
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

import soundfile

import edgecl
from edgecl.evaluation.protocols.speed import peak_memory_mb
from edgecl.runtime.events import Event
from firmware_sim.scenario import MONO, Board

BLOCK_S = 0.05  # as edgecl's microphone delivers them
CUT_AFTER_BYTES = 20_000  # less than any model, whose kernels alone are larger

Span = tuple[float, float]  # from and to, in seconds


@dataclass
class Listening:
    """What one stretch of listening reported and cost, in the scenario's time."""

    span_s: Span
    labels: tuple[str, ...]
    events: list[tuple[Event, float]] = field(default_factory=list)  # and how late the board was
    overflows_s: list[float] = field(default_factory=list)  # blocks that the buffer could not keep
    busy_s: float = 0.0
    memory_mb: float = 0.0


def in_process[**Arguments, Result](
    job: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> Result:
    """Run `job` in a new interpreter. Raises `BrokenProcessPool` if that dies."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(job, *args, **kwargs).result()


def teach(
    table: Path | None, background: Path | None, *, model: Path, power_cut: bool
) -> tuple[float, float]:
    """Learn a task, and return the CPU seconds and the megabytes that it took."""
    if power_cut:  # the kernel kills the process in the middle of writing the model
        sys.dont_write_bytecode = True
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (CUT_AFTER_BYTES, CUT_AFTER_BYTES))
    edgecl.learn_task(table, model=model, background=background)
    return time.process_time(), peak_memory_mb()


def listen(
    wav: Path, span_s: Span, outages: Sequence[Span], *, model: Path, format: str, board: Board
) -> Listening:
    """Feed part of a recording to the runtime block by block, on the clock of a slower board."""
    with soundfile.SoundFile(wav) as file:
        rate, channels = file.samplerate, file.channels
        listener = (
            edgecl.Listener(model, rate=rate, channels=channels)
            if format == MONO
            else edgecl.Localizer(model, format=format, rate=rate, channels=channels)
        )
        result = Listening(span_s, tuple(listener.labels))
        first, last = (round(seconds * rate) for seconds in span_s)
        now_s = free_s = span_s[0]  # when the latest block arrived, and when the board is idle

        def run(call: Callable[[], list[Event]]) -> None:
            nonlocal free_s
            before = time.thread_time()
            events = call()
            busy_s = (time.thread_time() - before) * board.slowdown
            free_s = max(free_s, now_s) + busy_s
            result.busy_s += busy_s
            result.events += [(_shifted(event, span_s[0]), free_s - now_s) for event in events]

        file.seek(first)
        for block in file.blocks(round(BLOCK_S * rate), frames=last - first, dtype="float32"):
            block_s = len(block) / rate
            now_s += block_s
            if any(start_s < now_s - block_s / 2 < end_s for start_s, end_s in outages):
                run(partial(listener.interrupt, block_s))
            elif free_s - now_s > board.buffer_s:
                result.overflows_s.append(now_s)
                ended = listener.interrupt(block_s)
                result.events += [(_shifted(event, span_s[0]), board.buffer_s) for event in ended]
            else:
                run(partial(listener.push, block))
        run(listener.close)
    result.memory_mb = peak_memory_mb()
    return result


def _shifted(event: Event, seconds: float) -> Event:
    onset, offset = (None if at is None else at + seconds for at in (event.onset, event.offset))
    return replace(event, time=event.time + seconds, onset=onset, offset=offset)
