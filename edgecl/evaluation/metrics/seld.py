"""The DCASE scores for sound event localization and detection, as defined in 2021 and 2022.

Politis et al., "Overview and evaluation of sound event localization and detection in DCASE 2019",
with the multi-instance extension of the official scorers. `tally` compares one recording with its
reference, and `score` sums any number of tallies.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgecl.arrays import FloatArray, IntArray
from edgecl.audio.clock import TICKS_PER_S
from edgecl.datasets.dcase import Labels
from edgecl.spatial.directions import angle_deg

SCORINGS = (2021, 2022)
SCORE_HEADINGS = ("ER", "F (%)", "LE (deg)", "LR (%)")
TOLERANCE_DEG = 20 + 1e-9  # exactly 20 degrees is a hit, however the arc cosine rounds
UNMATCHED_DEG = 180.0
COUNTS = ("references", "hits", "misplaced", "extra", "missed", "angle_deg")
CELL = np.dtype([("segment", np.int64), ("class", np.int64)] + [(name, float) for name in COUNTS])
Tally = NDArray[Any]  # a CELL for each second and class with any rows; mask it to score a part


@dataclass(frozen=True)
class Scores:
    """Error rate, F-score, localization error in degrees and localization recall."""

    er: float
    f: float
    le: float
    lr: float

    def cells(self) -> list[str]:
        """Return the scores as they are printed under SCORE_HEADINGS."""
        return [f"{self.er:.2f}", f"{100 * self.f:.1f}", f"{self.le:.1f}", f"{100 * self.lr:.1f}"]


def tally(output: Labels, reference: Labels) -> Tally:
    """Count what `output` got right and wrong in each one-second segment and class."""
    both = np.concatenate([_cell_keys(output), _cell_keys(reference)])
    keys, cell_of_row = np.unique(both, return_inverse=True)
    said = _Groups(output, cell_of_row[: len(output.frames)])
    true = _Groups(reference, cell_of_row[len(output.frames) :])
    outputs, references = said.most_per_cell(len(keys)), true.most_per_cell(len(keys))

    # As in the official scorers, a track is a row's position among its frame's rows of that class.
    rows, angles = _match(said, true)
    depth = int(references.max(initial=1))
    tracks, track_of_row = np.unique(
        true.cells[rows] * depth + true.positions[rows], return_inverse=True
    )
    mean_deg = np.bincount(track_of_row, angles) / np.bincount(track_of_row)

    cells = np.zeros(len(keys), CELL)
    cells["segment"], cells["class"] = np.divmod(keys, 2**32)
    cells["references"] = references
    near = mean_deg <= TOLERANCE_DEG
    for name, weights in (("hits", near), ("misplaced", ~near), ("angle_deg", mean_deg)):
        cells[name] = np.bincount(tracks // depth, weights, len(keys))
    # With rows on both sides but in no common frame, the official scorers count the outputs missed.
    apart = (outputs > 0) & (references > 0) & (cells["hits"] + cells["misplaced"] == 0)
    cells["extra"] = np.where(apart, 0, np.maximum(outputs - references, 0))
    cells["missed"] = np.where(apart, outputs, np.maximum(references - outputs, 0))
    return cells


def score(
    tallies: Sequence[Tally], *, scoring: int = 2022, classes: Iterable[int] | None = None
) -> Scores:
    """Score a set of recordings, with one tally for each.

    2021 pools the classes. 2022 averages F, LE and LR over `classes`, which default to those
    that the references hold. Every cell counts towards ER.
    """
    cells = np.concatenate(tallies)
    error_rate = sum(map(_errors, tallies)) / max(float(cells["references"].sum()), 1.0)
    if scoring == 2021:
        return Scores(error_rate, *_rates(cells, misplaced_weight=0.5))
    if classes is None:
        classes = referenced_classes(tallies)
    rates = [_rates(cells[cells["class"] == index], misplaced_weight=1.0) for index in classes]
    means = np.mean(rates or [(0.0, UNMATCHED_DEG, 0.0)], axis=0)
    return Scores(error_rate, *means.tolist())


def score_classes(
    tallies: Sequence[Tally], classes: Sequence[int], *, scoring: int = 2022
) -> Scores:
    """Score `classes` as if no others existed."""
    parts = [cells[np.isin(cells["class"], classes)] for cells in tallies]
    return score(parts, scoring=scoring, classes=classes)


def referenced_classes(tallies: Sequence[Tally]) -> list[int]:
    cells = np.concatenate(tallies)
    return np.unique(cells["class"][cells["references"] > 0]).tolist()


def cheapest_pairs(costs: FloatArray) -> tuple[IntArray, IntArray]:
    """Return the rows and columns of a least-cost assignment (the Hungarian method)."""
    height, width = costs.shape
    if height > width:
        return cheapest_pairs(costs.T)[::-1]
    row_price, column_price = np.zeros(height), np.zeros(width + 1)
    owner = np.full(width + 1, -1)  # the extra column is where each new row starts
    for row in range(height):
        owner[width], column = row, width
        slack, came_from = np.full(width, np.inf), np.full(width, width)
        seen = np.zeros(width + 1, bool)
        while owner[column] >= 0:
            seen[column] = True
            reduced = costs[owner[column]] - row_price[owner[column]] - column_price[:width]
            better = ~seen[:width] & (reduced < slack)
            slack[better], came_from[better] = reduced[better], column
            column = int(np.where(seen[:width], np.inf, slack).argmin())
            step = slack[column]
            row_price[owner[seen]] += step
            column_price[seen] -= step
            slack -= step
        while column != width:
            owner[column], column = owner[came_from[column]], int(came_from[column])
    columns = np.flatnonzero(owner[:width] >= 0)
    return owner[columns], columns


class _Groups:
    """Rows sorted into groups that share a frame and a class, each in the file's order."""

    def __init__(self, labels: Labels, cells: IntArray) -> None:
        keys = cells * TICKS_PER_S + labels.frames % TICKS_PER_S
        order = np.argsort(keys, kind="stable")
        self.cells, self.directions = cells[order], labels.directions[order].astype(float)
        self.keys, self.starts, self.sizes = np.unique(
            keys[order], return_index=True, return_counts=True
        )
        self.positions = np.arange(len(keys)) - np.repeat(self.starts, self.sizes)

    def most_per_cell(self, cells: int) -> IntArray:
        most = np.zeros(cells, int)
        np.maximum.at(most, self.cells, self.positions + 1)
        return most

    def members(self, group: int) -> FloatArray:
        return self.directions[self.starts[group] :][: self.sizes[group]]


def _cell_keys(labels: Labels) -> IntArray:
    return labels.frames.astype(np.int64) // TICKS_PER_S * 2**32 + labels.classes


def _match(said: _Groups, true: _Groups) -> tuple[IntArray, FloatArray]:
    """Pair rows frame by frame. Return the matched rows of `true`, and their angles."""
    _, ours, theirs = np.intersect1d(said.keys, true.keys, assume_unique=True, return_indices=True)
    single = (said.sizes[ours] == 1) & (true.sizes[theirs] == 1)
    rows: list[IntArray] = [true.starts[theirs[single]]]
    angles = [angle_deg(true.directions[rows[0]], said.directions[said.starts[ours[single]]])]
    for our, their in zip(ours[~single].tolist(), theirs[~single].tolist(), strict=True):
        costs = angle_deg(true.members(their)[:, None], said.members(our))
        positions, columns = cheapest_pairs(costs)
        rows.append(true.starts[their] + positions)
        angles.append(costs[positions, columns])
    return np.concatenate(rows), np.concatenate(angles)


def _errors(cells: Tally) -> float:
    """In one segment, a miss and a false detection make a single substitution."""
    segments = np.unique(cells["segment"], return_inverse=True)[1]
    false = np.bincount(segments, cells["extra"] + cells["misplaced"])
    return float(np.maximum(false, np.bincount(segments, cells["missed"])).sum())


def _rates(cells: Tally, *, misplaced_weight: float) -> tuple[float, float, float]:
    _, hits, misplaced, extra, missed, angles = (float(cells[name].sum()) for name in COUNTS)
    matched = hits + misplaced
    if not matched:
        return 0.0, UNMATCHED_DEG, 0.0
    f_score = hits / (hits + misplaced_weight * misplaced + (extra + missed) / 2)
    return f_score, angles / matched, matched / (matched + missed)
