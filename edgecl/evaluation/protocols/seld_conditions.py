"""The parts of a SELD benchmark that are scored apart: rooms, motion and overlap."""

import re
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from edgecl.arrays import BoolArray, IntArray
from edgecl.audio.clock import TICKS_PER_S
from edgecl.datasets.dcase import Labels, Scene
from edgecl.evaluation.metrics.seld import Tally
from edgecl.spatial.directions import angle_deg

STILL_DEG = 0.1  # from one frame to the next; references are in whole degrees


def by_condition(
    tallies: Sequence[Tally], scenes: Sequence[Scene], references: Sequence[Labels]
) -> dict[str, list[Tally]]:
    """Return the part of the tallies that falls under each condition.

    Overlap is the most labelled sources in any frame of a second. Motion belongs to a labelled
    source, so detections of a class that is not sounding count as neither moving nor still.
    """
    parts = defaultdict(list)
    for cells, scene, reference in zip(tallies, scenes, references, strict=True):
        if room := re.search(r"room(\d+)", scene.audio.stem):
            parts[f"room {room[1]}"].append(cells)
        moving, overlap = _moving(cells, reference), _overlap(cells, reference)
        parts["sources still"].append(cells[~moving & (cells["references"] > 0)])
        parts["sources moving"].append(cells[moving])
        for count in np.unique(overlap):
            parts[f"{count} at once"].append(cells[overlap == count])
    return {
        name: parts[name]
        for name in sorted(parts, key=lambda name: (name[0].isdigit(), name))
        if any(cells["references"].any() for cells in parts[name])
    }


def _moving(cells: Tally, reference: Labels) -> BoolArray:
    order = np.lexsort((reference.frames, reference.tracks, reference.classes))
    rows = np.stack([reference.frames, reference.classes, reference.tracks], axis=1)[order]
    directions = reference.directions[order]
    continued = (np.diff(rows, axis=0) == [1, 0, 0]).all(axis=1)
    moved = np.flatnonzero(continued & (angle_deg(directions[:-1], directions[1:]) > STILL_DEG))
    keys = {(frame // TICKS_PER_S, index) for frame, index, _ in rows[np.r_[moved, moved + 1]]}
    return np.array([key in keys for key in cells[["segment", "class"]].tolist()], bool)


def _overlap(cells: Tally, reference: Labels) -> IntArray:
    frames, counts = np.unique(reference.frames, return_counts=True)
    segments, segment_of_cell = np.unique(cells["segment"], return_inverse=True)
    most = np.zeros(len(segments), int)
    np.maximum.at(most, np.searchsorted(segments, frames // TICKS_PER_S), counts)
    return most[segment_of_cell]
