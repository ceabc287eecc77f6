"""The microphone behind PulseAudio or PipeWire, which PortAudio cannot see and `pactl` can.

Without a word, a server remixes to any channel count, and after an unplug it moves the stream
to another microphone.
"""

import os
import re
import shutil
import subprocess
import threading
from dataclasses import dataclass

PACTL_PATIENCE_S = 2


@dataclass(frozen=True)
class ServerSource:
    name: str
    channels: int


class Route:
    """The server's source that feeds one process. It is None if no server is in between."""

    def __init__(self, process_id: int) -> None:
        self.moved = False
        self._process_id = process_id
        self.source = self._current_source() if shutil.which("pactl") else None
        self._news = None
        if self.source is not None:
            self._news = subprocess.Popen(
                ["pactl", "subscribe"],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=_in_english(),
            )
            threading.Thread(target=self._watch, args=(self._news,), daemon=True).start()

    def close(self) -> None:
        if self._news is not None:
            self._news.kill()

    def _watch(self, news: subprocess.Popen[bytes]) -> None:
        with news:
            for line in news.stdout or ():
                if b"source" in line and self._current_source() not in (self.source, None):
                    self.moved = True

    def _current_source(self) -> ServerSource | None:
        for stream in _pactl("list", "source-outputs").split("Source Output #"):
            number = re.search(r"^\s*Source: (\d+)", stream, re.MULTILINE)
            if number and f'application.process.id = "{self._process_id}"' in stream:
                sources = _pactl("list", "short", "sources")
                row = re.search(rf"^{number[1]}\t([^\t]+)\t.* (\d+)ch ", sources, re.MULTILINE)
                return ServerSource(row[1], int(row[2])) if row else None
        return None


def _pactl(*arguments: str) -> str:
    try:
        return subprocess.run(
            ["pactl", *arguments],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            env=_in_english(),
            timeout=PACTL_PATIENCE_S,
        ).stdout
    except subprocess.TimeoutExpired:
        return ""


def _in_english() -> dict[str, str]:
    return {**os.environ, "LC_ALL": "C"}
