"""Audio files, read in bounded memory."""

import os
import shlex
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import soundfile

from edgecl.arrays import FloatArray
from edgecl.audio.layouts import check_channels, checked_block, mono_layout
from edgecl.audio.resample import Resampler, check_rate
from edgecl.audio.riff import WAV_MAGIC, read_wav_header
from edgecl.audio.source import Source
from edgecl.errors import EdgeclError

BLOCK_FRAMES = 32_768  # about a second: few calls, little memory
UNKNOWN_FRAMES = 2**63 - 1  # libsndfile's length of a FLAC that was written to a pipe
MAX_TAG_BYTES = 4096  # what may follow the stated end of a file

READABLE_SUFFIXES = frozenset(
    {".wav", ".wave", ".bwf", ".rf64", ".w64", ".amb", ".flac", ".ogg", ".oga", ".opus", ".mp3"}
    | {".aif", ".aiff", ".aifc", ".au", ".caf"}
)
# What phones and cameras record, and libsndfile cannot decode.
FFMPEG_SUFFIXES = frozenset({".m4a", ".aac", ".mp4", ".mov", ".3gp", ".amr", ".webm", ".wma"})


class _ForwardFile(soundfile.SoundFile):  # type: ignore[misc]
    def seekable(self) -> bool:
        # Otherwise soundfile seeks after every read, which makes the MP3 decoder click.
        return False


class AudioFile(Source):
    """A file's own channels at its own rate."""

    def __init__(self, path: str | Path) -> None:
        self.name = str(path)
        with ExitStack() as stack:
            try:
                stream = stack.enter_context(Path(path).open("rb", buffering=0))
                header = read_wav_header(stream.read) if stream.read(4) in WAV_MAGIC else None
                data_start = stream.tell()
                stream.seek(0)
                self._sound = stack.enter_context(_ForwardFile(stream.fileno(), closefd=False))
            except OSError as error:
                raise EdgeclError(f"Cannot read {self.name!r}: {error.strerror}.") from None
            except soundfile.LibsndfileError:
                raise EdgeclError(_undecodable(Path(path))) from None
            self.rate, self.channels = self._sound.samplerate, self._sound.channels
            check_rate(self.rate, name=repr(self.name))
            check_channels(self.channels, name=repr(self.name))
            frames, size = self._sound.frames, os.fstat(stream.fileno()).st_size
            if not frames or (header and size - header.end(data_start, frames) > MAX_TAG_BYTES):
                raise EdgeclError(
                    f"{self.name!r} says that it has {'fewer' if frames else 'no'} samples"
                    f"{' than it holds' if frames else ''}. If the recorder was cut off before it "
                    f"finished the file, rescue it with:\n"
                    f"{_conversion(Path(path), options='-ignore_length 1 ')}"
                )
            self._open, self._stream = stack.pop_all(), stream
        self.frames: int = frames
        by_suffix = "fuma" if Path(path).suffix.lower() == ".amb" else None
        # An editor keeps the tags when it exports fewer channels.
        self.declared = ((header and header.declared) or by_suffix) if self.channels > 2 else None

    def __iter__(self) -> Iterator[FloatArray]:
        frames = 0
        while not self.stopped:
            place = f"{self.name!r}, after {frames / self.rate:.0f} s,"
            try:
                block = self._sound.read(BLOCK_FRAMES, dtype="float32", always_2d=True)
            except soundfile.LibsndfileError:
                raise EdgeclError(
                    f"{place} is damaged or cut short. Save what is left with:\n"
                    f"{_conversion(Path(self.name))}"
                ) from None
            if not len(block):
                if not frames:
                    raise EdgeclError(_undecodable(Path(self.name)))
                self._check_nothing_is_left(place)
                return
            frames += len(block)
            yield checked_block(block, self.channels, name=place)

    def close(self) -> None:
        self._open.close()

    def _check_nothing_is_left(self, place: str) -> None:
        """libsndfile stops early in joined files, and in variable-rate MP3 without an index."""
        left = os.fstat(self._stream.fileno()).st_size - self._stream.tell()
        if self._sound.format in ("MP3", "OGG") and left > MAX_TAG_BYTES:
            raise EdgeclError(
                f"{place} goes on past the length that its header gives. Convert it with:\n"
                f"{_conversion(Path(self.name))}"
            )


def mono_blocks(path: str | Path) -> Iterator[FloatArray]:
    """Yield a file as one float32 channel at edgecl's rate, in blocks of shape (n,)."""
    with AudioFile(path) as file:
        layout = mono_layout(channels=file.channels, declared=file.declared, name=file.name)
        resampler = Resampler(file.rate)
        for block in file:
            yield resampler.push(layout.apply(block)[:, 0])
        if len(rest := resampler.flush()):
            yield rest


def read_mono(path: str | Path) -> FloatArray:
    """Return the whole of `mono_blocks`, shape (n,)."""
    return np.concatenate(list(mono_blocks(path)))


def duration_s(path: str | Path) -> float:
    """Return a file's length, from its header if that gives one."""
    with AudioFile(path) as file:
        return (sum(map(len, file)) if file.frames == UNKNOWN_FRAMES else file.frames) / file.rate


def converted_path(path: Path) -> Path:
    """Return where the command in a message puts its readable copy of `path`."""
    return path.with_suffix(".wav" if path.suffix.lower() in FFMPEG_SUFFIXES else ".converted.wav")


def _undecodable(path: Path) -> str:
    if not path.stat().st_size:
        return f"{str(path)!r} is empty. Record or copy it again."
    if path.suffix.lower() in FFMPEG_SUFFIXES:
        problem = f"is {path.suffix[1:].upper()}, which edgecl cannot decode. Convert it with"
    else:
        problem = (
            "is not audio that edgecl can read (WAV, FLAC, Ogg, Opus, MP3 or AIFF), or is "
            "damaged. If it plays elsewhere, convert it with"
        )
    return f"{str(path)!r} {problem}:\n{_conversion(path)}"


def _conversion(path: Path, *, options: str = "") -> str:
    """Return a command to paste. Absolute paths keep ffmpeg from seeing an option or a URL."""
    source = path.absolute()
    target = converted_path(source)
    return f"  ffmpeg {options}-i {_shell_word(str(source))} {_shell_word(str(target))}"


def _shell_word(text: str) -> str:
    if text.isprintable():
        return shlex.quote(text)
    return "$'" + "".join(f"\\x{byte:02x}" for byte in text.encode(errors="surrogateescape")) + "'"
