"""What teaching tells the user while it works."""

import sys
from typing import Self

from edgecl.datasets.labels import printable
from edgecl.outputs.meter import level_meter

CLEAR_LINE = "\r\x1b[K"


class Guide:
    """Says nothing."""

    def say(self, message: str) -> None:
        """Give an instruction."""

    def meter(self, level_db: float, found: int | None, wanted: int | None, left_s: float) -> None:
        """Show the microphone's level, and how many examples have been `found`."""

    def progress(self, activity: str, done: int, steps: int) -> None:
        """Show what is being done."""


class TerminalGuide(Guide):
    """Writes to standard error: one changing line in a terminal, and plain lines anywhere else."""

    def __init__(self) -> None:
        self._redraws, self._found = sys.stderr.isatty(), 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._status("")

    def say(self, message: str) -> None:
        self._status("")
        print(printable(message), file=sys.stderr, flush=True)

    def meter(self, level_db: float, found: int | None, wanted: int | None, left_s: float) -> None:
        count = "" if found is None else f"Examples: {found}{f' of {wanted}' if wanted else ''}"
        if found and found != self._found and not self._redraws:
            self.say(count)
        self._found = found or 0
        self._status(f"{level_meter(level_db)}  {left_s:3.0f} s left  {count}")

    def progress(self, activity: str, done: int, steps: int) -> None:
        line = printable(f"[{done + 1}/{steps}] {activity}")
        if self._redraws:
            self._status(line[:79])
        else:
            self.say(line)

    def _status(self, line: str) -> None:
        if self._redraws:
            # The cursor goes back to the start, so that a warning writes over the line.
            print(f"{CLEAR_LINE}{line}\r", end="", file=sys.stderr, flush=True)
