"""The recordings of one task, sorted by class and read in bounded memory."""

import heapq
import logging
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import numpy as np

from edgecl.datasets.labels import clean_label, label_key
from edgecl.errors import EdgeclError
from edgecl.teaching.labelled_scenes import LabelledScenes, scene_takes
from edgecl.teaching.recordings import Recording, Take, find_takes

MOST_TAKES = 64  # of one class in one task: more would not fit in the class's room in the model
MOST_SCENE_TAKES = 24  # these are all held at once
SAMPLE_TAKES = 96

_log = logging.getLogger(__name__)


def _by_chance(take: Take) -> float:
    return take.id


def _by_peak(take: Take) -> float:
    """Most of a long background is the empty room. What gives false alarms is louder."""
    return -float(np.ptp(take.samples))


class Lesson:
    """Files are read in their class's turn. One that cannot be used is named and skipped."""

    def __init__(
        self, recordings: Iterable[Recording], scenes: LabelledScenes | None = None
    ) -> None:
        self._recordings: dict[str | None, list[Recording]] = {}
        self._scene_takes: dict[str, list[Take]] = {}
        self._problems: dict[int, EdgeclError] = {}
        self._spellings: dict[str, str] = {}
        for recording in recordings:
            label = None if recording.label is None else self._spelled(recording.label)
            self._recordings.setdefault(label, []).append(recording)
        if scenes:
            self._cut(scenes)
        self.labels = list(self._spellings.values())
        self.has_background = None in self._recordings

    def takes(self, label: str | None) -> list[Take]:
        """Return a class's takes, or for None the background's, up to MOST_TAKES."""
        recordings = self._recordings.get(label, [])
        name = "the background" if label is None else repr(label)
        takes = heapq.nsmallest(
            MOST_TAKES + 1, self._found(label), key=_by_chance if label else _by_peak
        )
        if len(takes) > MOST_TAKES:
            takes.pop()
            _log.warning(
                "Using %d of the examples of %s, which is the most for one run.", MOST_TAKES, name
            )
        problems = [self._problems[id(x)] for x in recordings if id(x) in self._problems]
        if not takes and len(problems) == 1:
            raise problems[0]
        for problem in problems:
            _log.warning("Skipping a recording: %s", problem)
        if not takes:
            raise EdgeclError(f"No recording of {name} can be used.")
        return list({take.id: take for take in takes}.values())

    def sample(self) -> list[Take]:
        """Return a few takes of each class, reading no more files than it must."""
        each = max(SAMPLE_TAKES // max(len(self.labels), 1), 1)
        labels = self.labels[:SAMPLE_TAKES]
        return [take for label in labels for take in islice(self._found(label), each)]

    def _found(self, label: str | None) -> Iterator[Take]:
        recordings = self._recordings.get(label, [])
        return chain(self._scene_takes.get(label or "", []), *map(self._usable, recordings))

    def _spelled(self, label: str) -> str:
        return self._spellings.setdefault(label_key(clean_label(label)), clean_label(label))

    def _usable(self, recording: Recording) -> Iterator[Take]:
        try:
            yield from find_takes(recording)
        except EdgeclError as problem:
            self._problems[id(recording)] = problem

    def _cut(self, lesson: LabelledScenes) -> None:
        """Keep the sounds of each class that others overlap least."""
        best: dict[int, list[tuple[float, Take]]] = {}
        for scene in lesson.scenes:
            for index, overlap, take in scene_takes(scene, len(lesson.names)):
                entries = [*best.get(index, []), (overlap, take)]
                best[index] = sorted(entries, key=lambda x: (x[0], x[1].id))[:MOST_SCENE_TAKES]
        for index, name in enumerate(lesson.names):
            if index in best:
                self._scene_takes[self._spelled(name)] = [take for _, take in best[index]]
            else:
                _log.warning("Skipping %r: no scene holds it.", name)
