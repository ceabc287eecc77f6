"""Open whatever the user named: a file, a pipe or the microphone."""

import os
import sys
from pathlib import Path

from edgecl.audio.files import AudioFile
from edgecl.audio.microphone import Microphone
from edgecl.audio.pipes import Pipe
from edgecl.audio.source import Notice, Source
from edgecl.errors import EdgeclError

__all__ = ["Notice", "Source", "open_source"]

STDIN = 0


def open_source(
    path: str | Path | None,
    *,
    device: str | None = None,
    rate: int | None = None,
    channels: int | None = None,
    encoding: str | None = None,
    min_channels: int | None = None,
) -> Source:
    """Open a file, standard input ("-") or the microphone (None).

    A microphone is opened with `min_channels` if it has them. A source that has too few still
    opens, and its layout then says what is missing.
    """
    if path is None:
        if encoding is not None:
            raise EdgeclError("--encoding describes raw PCM. To read standard input, add `-`.")
        return Microphone(device, rate=rate, channels=channels, min_channels=min_channels)
    if not isinstance(path, str | Path):
        raise EdgeclError("The input must be a path. For arrays, use `Listener` or `Localizer`.")
    if device is not None:
        raise EdgeclError(f"Both {str(path)!r} and --device were given. Choose one input.")
    if str(path) == "-":
        if sys.stdin is None or os.isatty(STDIN):
            raise EdgeclError("Nothing is piped into standard input. Pipe audio, or name a file.")
        return Pipe(STDIN, "standard input", rate=rate, channels=channels, encoding=encoding)
    if Path(path).is_fifo():
        with Path(path).open("rb") as fifo:
            return Pipe(fifo.fileno(), str(path), rate=rate, channels=channels, encoding=encoding)
    if (rate, channels, encoding) != (None, None, None):
        raise EdgeclError(
            f"--rate, --channels and --encoding are not for files such as {str(path)!r}.\n"
            "Leave them out, or if it is raw PCM, give it on standard input: `- < FILE`."
        )
    return AudioFile(path)
