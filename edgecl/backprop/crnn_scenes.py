"""Scenes as five-second sequences of features, which stay on disk until a batch needs them."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from edgecl.arrays import FloatArray
from edgecl.audio.clock import TICK_SAMPLES
from edgecl.audio.files import AudioFile
from edgecl.audio.layouts import spatial_layout
from edgecl.audio.resample import Resampler
from edgecl.backprop.crnn_graph import front_end_graph
from edgecl.datasets.dcase import Scene, read_labels
from edgecl.datasets.fingerprint import files_fingerprint
from edgecl.outputs.output import replacing
from edgecl.runtime.crnn import BANDS, CHANNELS, FEATURES, FRAMES_PER_TICK, HOP, WINDOW_TICKS
from edgecl.runtime.session import open_session

TICK = np.dtype((np.float16, (FRAMES_PER_TICK, BANDS, FEATURES)))  # 2.7 MB a minute
LEAST_DEVIATION = 1e-3  # a silent channel or band must not divide by zero


class SceneSet:
    """Computes whatever `cache` lacks. A scene's last sequence is filled by repeating itself."""

    def __init__(
        self, scenes: Sequence[Scene], cache: Path, progress: Callable[[str], None]
    ) -> None:
        self.scenes = list(scenes)
        self._files = [cache / f"{files_fingerprint([scene.audio])}.f16" for scene in scenes]
        missing = [pair for pair in zip(scenes, self._files, strict=True) if not pair[1].exists()]
        if missing:
            progress(f"Computing the features of {len(missing)} scenes")
            session = open_session(front_end_graph())
        for scene, path in missing:
            with replacing(path) as partial, partial.open("wb") as file:
                for audio in _whole_ticks(scene.audio):
                    file.write(session.run(None, {"audio": audio})[0].astype(np.float16).tobytes())
        self.ticks = [path.stat().st_size // TICK.itemsize for path in self._files]
        self._bounds = np.cumsum([0] + [-(-ticks // WINDOW_TICKS) for ticks in self.ticks])

    def __len__(self) -> int:
        return int(self._bounds[-1])

    def fingerprint(self) -> str:
        """Return a text that changes whenever a recording or its labels do."""
        return files_fingerprint(
            [path for scene in self.scenes for path in (scene.audio, scene.labels)]
        )

    def sequences(self, scene: int) -> range:
        return range(self._bounds[scene], self._bounds[scene + 1])

    def features(self, sequences: Sequence[int]) -> Tensor:
        """Return a batch, shape (sequences, frames, BANDS, FEATURES)."""
        batch = np.empty(len(sequences), (TICK, WINDOW_TICKS))
        for row, sequence in zip(batch, sequences, strict=True):
            scene = int(np.searchsorted(self._bounds, sequence, side="right")) - 1
            offset = (sequence - self._bounds[scene]) * WINDOW_TICKS * TICK.itemsize
            ticks = np.fromfile(self._files[scene], TICK, WINDOW_TICKS, offset=offset)
            row[:] = ticks if len(ticks) == WINDOW_TICKS else np.resize(ticks, row.shape)
        return torch.from_numpy(batch).float().flatten(1, 2)

    def vectors(self, scene: int, classes: Sequence[int]) -> FloatArray:
        """Return a scene's ACCDOA targets, shape (sequences, WINDOW_TICKS, classes, 3).

        There is one vector for each class, so of two simultaneous sources the later row wins.
        """
        labels, ticks = read_labels(self.scenes[scene].labels), self.ticks[scene]
        vectors = np.zeros((ticks, len(classes), 3), np.float32)
        for column, index in enumerate(classes):
            rows = (labels.classes == index) & (labels.frames < ticks)
            vectors[labels.frames[rows], column] = labels.directions[rows]
        shape = (WINDOW_TICKS, len(classes), 3)
        starts = range(0, ticks, WINDOW_TICKS)
        return np.stack([np.resize(vectors[start:][:WINDOW_TICKS], shape) for start in starts])

    def moments(self) -> tuple[Tensor, Tensor]:
        """Return the mean and the deviation of each band and channel."""
        first, second = torch.zeros(2, BANDS, FEATURES, dtype=torch.float64)
        for sequence in range(len(self)):
            frames = self.features([sequence])[0].double()
            first += frames.mean(dim=0) / len(self)
            second += frames.square().mean(dim=0) / len(self)
        return first.float(), (second - first**2).clamp(min=LEAST_DEVIATION**2).sqrt().float()


def _whole_ticks(path: Path) -> Iterator[FloatArray]:
    """Yield a recording as the front end takes it, with the last tick filled with silence."""
    pending: FloatArray = np.zeros((HOP, CHANNELS), np.float32)
    with AudioFile(path) as file:
        format = file.declared or "ambix"
        layout = spatial_layout(format, channels=file.channels, name=file.name)
        resampler = Resampler(file.rate, CHANNELS)
        for block in file:
            pending = np.concatenate([pending, resampler.push(layout.apply(block))])
            if whole := (len(pending) - HOP) // TICK_SAMPLES * TICK_SAMPLES:
                yield pending[: HOP + whole]
                pending = pending[whole:]
    pending = np.concatenate([pending, resampler.flush()])
    if len(pending) > HOP:
        yield np.pad(pending, ((0, (HOP - len(pending)) % TICK_SAMPLES), (0, 0)))
