"""The parts of a WAV header that libsndfile does not pass on."""

import re
import struct
from collections.abc import Callable
from dataclasses import dataclass

WAV_MAGIC = (b"RIFF", b"RF64")
MAX_HEADER_BYTES = 16 << 20  # room for cover art; a damaged size must not be waited for
EXTENSIBLE = 0xFFFE
# How the sub-format GUID of an .amb file goes on, after its two bytes of format code.
B_FORMAT_GUID = bytes.fromhex("0000 2107 d311 8644 c8c1ca000000")
TRACK_ORDERS = {"W Y Z X": "ambix", "W X Y Z": "fuma", "FLU FRD BLD BRU": "a-format"}
RECORDING_MODES = {"ambix": "ambix", "fuma": "fuma", "ambisonics a": "a-format"}


@dataclass(frozen=True)
class WavHeader:
    code: int  # 1 for integers, 3 for floats
    channels: int
    rate: int
    sample_bytes: int
    data_bytes: int
    declared: str | None
    riff_bytes: int

    def end(self, data_start: int, frames: int) -> int:
        """Return the length of a file that holds only `frames` and the chunks that it counts."""
        return max(8 + self.riff_bytes, data_start + frames * self.channels * self.sample_bytes)


def read_wav_header(read: Callable[[int], bytes]) -> WavHeader | None:
    """Read from just after the four magic bytes up to the first sample. None if it is damaged."""
    riff_bytes = int.from_bytes(read(8)[:4], "little")
    chunks: dict[bytes, bytes] = {}
    seen = 0
    while len(start := read(8)) == 8:
        tag, size = struct.unpack("<4sI", start)
        if tag == b"data":
            return _header(chunks.get(b"fmt ", b""), chunks.get(b"bext", b""), size, riff_bytes)
        seen += 8 + size
        if seen > MAX_HEADER_BYTES or not tag.strip(b"\0"):
            break
        chunks[tag] = read(size + size % 2)
    return None


def _header(fmt: bytes, bext: bytes, data_bytes: int, riff_bytes: int) -> WavHeader | None:
    if len(fmt) < 16:
        return None
    code, channels, rate, _, frame_bytes = struct.unpack_from("<HHIIH", fmt)
    if code == EXTENSIBLE:
        code = int.from_bytes(fmt[24:26], "little")
    declared = "fuma" if fmt[26:40] == B_FORMAT_GUID else _zoom_format(bext.decode("latin-1"))
    sample_bytes = frame_bytes // max(channels, 1)
    return WavHeader(code, channels, rate, sample_bytes, data_bytes, declared, riff_bytes)


def _zoom_format(bext: str) -> str | None:
    tracks = dict(re.findall(r"zTRK([1-4])=(\w+)", bext))
    if len(tracks) == 4:
        return TRACK_ORDERS.get(" ".join(tracks[number] for number in "1234").upper())
    mode = re.search(rf"rec mode=({'|'.join(RECORDING_MODES)})\b", bext.lower())
    return RECORDING_MODES[mode[1]] if mode else None
