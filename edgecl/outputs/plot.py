"""A picture of a stream: spectrogram, classes and directions. Needs the `plot` extra."""

import tempfile
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from numpy.lib.stride_tricks import sliding_window_view

from edgecl.audio.clock import SAMPLE_RATE, TICK_S
from edgecl.audio.spectra import hann, mel_edges_hz, mel_filters
from edgecl.datasets.dcase import Labels
from edgecl.datasets.labels import label_key, printable
from edgecl.errors import EdgeclError
from edgecl.outputs.output import Output, writing
from edgecl.outputs.terminal import display_name
from edgecl.runtime.events import Step
from edgecl.spatial.directions import to_degrees

SUFFIXES = (".png", ".svg", ".pdf")
COLUMNS = 2048  # more than the picture is wide; a longer stream merges them in pairs
WINDOW, BANDS, LOW_HZ, RANGE_DB = 600, 64, 30.0, 70
SECTOR_DEG = 10  # marks of one class in one column and sector are drawn once
TICKS_HZ = (250, 1000, 3000, 8000)


@dataclass(frozen=True)
class Mark:
    """One sound in one frame. An angle that is not known is NaN."""

    time_s: float
    label: str | None
    azimuth_deg: float
    elevation_deg: float


def reference_marks(labels: Labels, classes: Sequence[str]) -> list[Mark]:
    """Return the rows of a DCASE label file, with `classes` naming its indices."""
    rows = zip(labels.frames, labels.classes, *to_degrees(labels.directions), strict=True)
    return [Mark((frame + 0.5) * TICK_S, classes[index], *angles) for frame, index, *angles in rows]


def save_figure(figure: Figure, path: Path) -> None:
    with writing(path), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # a label in another script
        figure.savefig(path, dpi=110)


def check_picture_path(path: Path) -> None:
    """Raise now, not after the work, if a picture cannot be saved at `path`."""
    if path.suffix.lower() not in SUFFIXES:
        raise EdgeclError(
            f"Cannot tell the format of the picture '{printable(str(path))}'.\n"
            f"End its name with one of {', '.join(SUFFIXES)}."
        )
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=path.parent).close()


class Plot(Output):
    """Gathers a stream of any length in bounded memory, and draws it on closing."""

    def __init__(self, path: Path, reference: Sequence[Mark] = ()) -> None:
        self._path, self._reference = path, reference
        self._window = hann(WINDOW)
        self._filters = mel_filters(BANDS, WINDOW, low_hz=LOW_HZ)
        self._power = np.zeros((COLUMNS, BANDS), np.float32)
        self._column_s = WINDOW / SAMPLE_RATE
        self._marks: dict[tuple[object, ...], Mark] = {}
        self._end_s = 0.0

    def __enter__(self) -> Self:
        check_picture_path(self._path)
        return self

    def write(self, step: Step) -> None:
        self._end_s = step.time
        while step.time > COLUMNS * self._column_s:
            self._coarsen()
        if step.samples is not None:
            windows = sliding_window_view(step.samples, WINDOW)[::WINDOW]
            power = np.abs(np.fft.rfft(windows * self._window)) ** 2 @ self._filters
            centres_s = step.time - TICK_S + (np.arange(len(power)) + 0.5) * WINDOW / SAMPLE_RATE
            np.maximum.at(self._power, (centres_s / self._column_s).astype(int), power)
        for frame in step.frames:
            for sound in frame.sounds:
                angles = np.array([sound.azimuth, sound.elevation], float)
                self._add(Mark((frame.index + 0.5) * TICK_S, sound.label, *angles.tolist()))

    def close(self) -> None:
        if self._end_s:  # a run that failed at once leaves an earlier picture alone
            save_figure(self.figure(), self._path)

    def figure(self) -> Figure:
        figure = Figure(figsize=(14, 10), layout="constrained")
        spectrogram, *panels = figure.subplots(4, sharex=True, height_ratios=[2, 2.5, 3, 1.5])
        self._draw_spectrogram(spectrogram)
        reference = [mark for mark in self._reference if mark.time_s < self._end_s]
        draw_marks(panels, list(self._marks.values()), reference)
        spectrogram.set_xlim(0, self._end_s)
        return figure

    def _add(self, mark: Mark) -> None:
        sector = np.nan_to_num(mark.azimuth_deg) // SECTOR_DEG
        self._marks[mark.time_s // self._column_s, mark.label, sector] = mark

    def _coarsen(self) -> None:
        merged = self._power.reshape(-1, 2, BANDS).max(axis=1)
        self._power = np.concatenate([merged, np.zeros_like(merged)])
        self._column_s *= 2
        marks, self._marks = self._marks, {}
        for mark in marks.values():
            self._add(mark)

    def _draw_spectrogram(self, axes: Axes) -> None:
        level_db = 10 * np.log10(self._power.T + 1e-12)
        floor_db = float(max(level_db.max() - RANGE_DB, level_db.min()))
        extent = (0, COLUMNS * self._column_s, 0, BANDS)
        axes.imshow(level_db, "magma", aspect="auto", origin="lower", extent=extent, vmin=floor_db)
        centres_hz = mel_edges_hz(BANDS, low_hz=LOW_HZ, high_hz=SAMPLE_RATE / 2)[1:-1]
        axes.set_yticks(np.interp(TICKS_HZ, centres_hz, np.arange(BANDS) + 0.5), map(str, TICKS_HZ))
        axes.set_ylabel("frequency (Hz)")


def draw_marks(panels: Sequence[Axes], heard: Sequence[Mark], reference: Sequence[Mark]) -> None:
    """Draw classes, azimuths and elevations on three panels: dots over a pale reference."""
    names = {label_key(mark.label or ""): mark.label for mark in [*reference, *heard]}
    rows = {key: row for row, key in enumerate(sorted(names))}
    palette = [*matplotlib.colormaps["tab10"](range(10)), *matplotlib.colormaps["Dark2"](range(8))]
    for marks, size, paleness in ((reference, 70, 0.72), (heard, 7, 0.0)):
        row = np.array([rows[label_key(mark.label or "")] for mark in marks], int)
        colours = np.array(palette)[row % len(palette), :3] * (1 - paleness) + paleness
        table = np.array([(mark.time_s, mark.azimuth_deg, mark.elevation_deg) for mark in marks])
        times_s, *angles_deg = table.reshape(-1, 3).T
        for axes, values in zip(panels, [row, *angles_deg], strict=True):
            axes.scatter(times_s, values, size, colours, linewidths=0)
    classes, azimuth, elevation = panels
    classes.set_yticks(range(len(rows)), [display_name(names[k]) for k in rows], parse_math=False)
    for row_index, text in enumerate(classes.get_yticklabels()):
        text.set_color(palette[row_index % len(palette)])
    classes.set_ylim(max(len(rows), 1) - 0.4, -0.6)
    azimuth.set(ylabel="azimuth (°, + is left)", ylim=(-190, 190), yticks=range(-180, 181, 90))
    elevation.set(ylabel="elevation (°)", ylim=(-90, 90), yticks=(-60, 0, 60), xlabel="time (s)")
    for axes in panels:
        axes.grid(alpha=0.25)
    if reference:
        keys = [Line2D([], [], color="0.8", lw=8), Line2D([], [], color="0.1", ls=":", lw=2.5)]
        classes.legend(keys, ["reference", "edgecl"], loc="upper left", bbox_to_anchor=(1, 1))
