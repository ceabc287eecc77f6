"""Each event's audio as a WAV file, in a folder per label, so that it can be taught back."""

import hashlib
import io
import os
import tempfile
from collections import deque
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Self

import numpy as np
import soundfile

from edgecl.arrays import FloatArray
from edgecl.audio.clock import SAMPLE_RATE, TICK_S, TICKS_PER_S
from edgecl.datasets.folder_names import folder_name
from edgecl.errors import EdgeclError
from edgecl.outputs.output import Output, warn, writing
from edgecl.runtime.events import Event, Step

DEFAULT_LIMIT_MB = 200.0
LEAD_TICKS = 5 * TICKS_PER_S  # an event can start well after its sound did
LONGEST_TICKS = 20 * TICKS_PER_S
MARGIN_S = 0.3
SMALLEST_LIMIT_MB = 2.0  # holds the longest clip

Tick = tuple[float, FloatArray]  # when it ended, and its samples


def _digest(text: str) -> str:
    return hashlib.sha256(os.fsencode(text)).hexdigest()[:8]


def _clip_path(folder: Path, stamp: str) -> Path:
    """Name a clip so that it is known as ours only until someone renames it or refiles it."""
    return folder / f"{stamp}_{_digest(f'{folder.name}/{stamp}')}.wav"


class Clips(Output):
    """Keeps the newest clips that fit in `limit_mb`. Only their owner can read them."""

    def __init__(self, folder: Path, *, limit_mb: float = DEFAULT_LIMIT_MB) -> None:
        if not limit_mb >= SMALLEST_LIMIT_MB:
            raise EdgeclError(
                f"A limit of {limit_mb:g} MB cannot hold one long clip. "
                f"Allow at least {SMALLEST_LIMIT_MB:g} MB."
            )
        self._folder, self._limit_bytes = folder, limit_mb * 1e6
        self._recent: deque[Tick] = deque(maxlen=LEAD_TICKS)
        self._open: dict[int | None, list[Tick]] = {}
        self._warned = False

    def __enter__(self) -> Self:
        with writing(self._folder):
            self._folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=self._folder).close()
            found = sorted(self._folder.glob("*/*_*.wav"), key=lambda path: path.name)
            self._saved = deque(
                (path, path.lstat().st_size)
                for path in found
                if path == _clip_path(path.parent, path.name.partition("_")[0])
            )
        self._total_bytes = sum(size for _, size in self._saved)
        return self

    def write(self, step: Step) -> None:
        if step.samples is not None:
            self._recent.append((step.time, step.samples.copy()))
            for ticks in self._open.values():
                if len(ticks) < LONGEST_TICKS:
                    ticks.append(self._recent[-1])
        for event in step.events:
            if event.type == "start":
                self._open[event.id] = list(self._recent)
            elif event.type == "end":
                self._keep(event, self._open.pop(event.id, []))

    def _keep(self, event: Event, ticks: list[Tick]) -> None:
        first_s, last_s = (event.onset or 0) - MARGIN_S, (event.offset or event.time) + MARGIN_S
        pieces = [samples for end_s, samples in ticks if first_s < end_s - TICK_S / 2 < last_s]
        if not pieces:
            return
        wav = io.BytesIO()
        soundfile.write(wav, np.concatenate(pieces), SAMPLE_RATE, "PCM_24", format="WAV")
        try:
            self._save(self._folder / folder_name(event.label), wav.getvalue())
            self._warned = False
        except OSError as error:
            if not self._warned:
                warn(f"cannot save clips in '{self._folder}': {error.strerror}. Listening goes on.")
            self._warned = True

    def _save(self, folder: Path, wav: bytes) -> None:
        while self._saved and self._total_bytes + len(wav) > self._limit_bytes:
            oldest, size = self._saved.popleft()
            self._total_bytes -= size
            oldest.unlink(missing_ok=True)
            with suppress(OSError):  # only an empty folder goes
                oldest.parent.rmdir()
        folder.mkdir(mode=0o700, exist_ok=True)
        path = _clip_path(folder, f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}")
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
            partial = Path(scratch, "clip")
            partial.touch(mode=0o600)
            partial.write_bytes(wav)
            partial.rename(path)
        self._saved.append((path, len(wav)))
        self._total_bytes += len(wav)
