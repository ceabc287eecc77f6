"""Standard output, also when nobody reads it any more."""

import io
import os
import select
import stat
import sys
import threading
from collections.abc import Callable
from contextlib import suppress


def when_reader_leaves(then: Callable[[], None]) -> None:
    """Call `then` once the pipe on standard output is closed. The next write may be hours away."""

    def watch(descriptor: int) -> None:
        poll = select.poll()
        poll.register(descriptor, 0)  # errors are always reported
        poll.poll()
        then()

    with suppress(OSError, AttributeError):  # there is no real standard output
        if stat.S_ISFIFO(os.fstat(sys.stdout.fileno()).st_mode):
            threading.Thread(target=watch, args=(sys.stdout.fileno(),), daemon=True).start()


def prepare_output() -> None:
    """Send each line at once, and escape any letters of a label that the locale lacks."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace", line_buffering=True)


def discard_output() -> None:
    """Drop what could not be written, or Python would try again at exit and complain."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
