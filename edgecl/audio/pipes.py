"""Raw PCM, or a WAV of any length, from standard input or a named pipe."""

import os
import stat
from collections.abc import Iterator

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.audio.clock import TICKS_PER_S
from edgecl.audio.inflow import Inflow
from edgecl.audio.layouts import check_channels, checked_block
from edgecl.audio.resample import check_rate
from edgecl.audio.riff import WAV_MAGIC, read_wav_header
from edgecl.audio.source import Notice, Source, watch_for_dead_input
from edgecl.errors import EdgeclError

# Under ffmpeg's names: the WAV format code, and the bytes in a sample.
ENCODINGS = {
    "u8": (1, 1),
    "s16le": (1, 2),
    "s24le": (1, 3),
    "s32le": (1, 4),
    "f32le": (3, 4),
    "f64le": (3, 8),
}
# arecord's names. Its S24_LE is not among them: that pads each sample to four bytes.
ALSA_ENCODINGS = {"s16_le": "s16le", "s24_3le": "s24le", "s32_le": "s32le", "float_le": "f32le"}
# A writer that cannot know the length claims none, or about 2 or 4 GB.
ENDLESS_BYTES = 0x7FFF_0000
COMPRESSED_MAGIC = (b"fLaC", b"OggS", b"ID3\x03", b"ID3\x04")


class Pipe(Source):
    """A WAV header overrules `rate`, `channels` and `encoding`, which describe raw PCM."""

    def __init__(
        self,
        descriptor: int,
        name: str,
        *,
        rate: int | None = None,
        channels: int | None = None,
        encoding: str | None = None,
    ) -> None:
        self.name = name
        self._encoding = _encoding(encoding or "s16le")
        self._bytes_left = float("inf")
        self._inflow = Inflow(descriptor, lambda: self.stopped)
        try:
            self._start = self._inflow.read(4)
            if self._start in WAV_MAGIC:
                self._take_header()
            elif not self._start:
                raise EdgeclError(f"Nothing arrived on {name}. Check the program that feeds it.")
            elif rate is None or channels is None or self._start in COMPRESSED_MAGIC:
                raise EdgeclError(
                    f"The audio on {name} has no WAV header.\nFor raw PCM, give --rate and "
                    "--channels, and --encoding unless it is s16le. Send anything else through "
                    "`ffmpeg -i - -f wav -`."
                )
            else:
                self.rate, self.channels = rate, channels
            check_rate(self.rate)
            check_channels(self.channels)
        except BaseException:
            self.close()
            raise
        is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
        self.live = not is_file and self._bytes_left == float("inf")

    def __iter__(self) -> Iterator[FloatArray | Notice]:
        if self.live:
            return watch_for_dead_input(self._blocks(), rate=self.rate, name=self.name)
        return self._blocks()

    def close(self) -> None:
        self._inflow.close()

    def _take_header(self) -> None:
        header = read_wav_header(self._inflow.read)
        if header is None or (header.code, header.sample_bytes) not in ENCODINGS.values():
            raise EdgeclError(
                f"The WAV on {self.name} is damaged or compressed, but must be PCM or float.\n"
                "Send it through `ffmpeg -i - -f wav -`."
            )
        self.rate, self.channels, self.declared = header.rate, header.channels, header.declared
        self._encoding, self._start = (header.code, header.sample_bytes), b""
        if 0 < header.data_bytes < ENDLESS_BYTES:
            self._bytes_left = header.data_bytes

    def _blocks(self) -> Iterator[FloatArray]:
        frame_bytes = self._encoding[1] * self.channels
        block_bytes = self.rate // TICKS_PER_S * frame_bytes
        name = f"The audio on {self.name} (is --encoding right?)"
        while not self.stopped:
            wanted = int(min(block_bytes, self._bytes_left))
            data, self._start = self._start + self._inflow.read(wanted - len(self._start)), b""
            self._bytes_left -= len(data)
            if len(data) < frame_bytes:
                return
            samples = _decode(data[: len(data) - len(data) % frame_bytes], *self._encoding)
            yield checked_block(samples.reshape(-1, self.channels), self.channels, name=name)


def _encoding(name: str) -> tuple[int, int]:
    key = ALSA_ENCODINGS.get(name.lower(), name.lower())
    if key not in ENCODINGS:
        raise EdgeclError(f"There is no encoding {name!r}. Choose from {', '.join(ENCODINGS)}.")
    return ENCODINGS[key]


def _decode(data: bytes, code: int, width: int) -> FloatArray:
    if width == 3:  # NumPy has no such type: a zero low byte makes each sample an int32
        return np.pad(np.frombuffer(data, "u1").reshape(-1, 3), [(0, 0), (1, 0)]).view("<i4")
    return np.frombuffer(data, f"<f{width}" if code == 3 else "u1" if width == 1 else f"<i{width}")
