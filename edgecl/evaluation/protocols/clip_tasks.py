"""The task-incremental protocol of Casciotti et al.: which clips go to which task."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np

from edgecl.arrays import FloatArray, IntArray
from edgecl.datasets.clip_sets import ESC50, URBANSOUND8K, Clip, ClipSet, read_clips
from edgecl.errors import EdgeclError
from edgecl.evaluation.metrics.continual import accuracy_percent


@dataclass(frozen=True)
class Protocol:
    """The last fold tests, the one before it is left for validation, and the others train."""

    clip_set: ClipSet
    task_sizes: tuple[int, ...]
    # The input of the paper's network. The default learner has its own front end.
    clip_s: float
    bands: int
    hop: int

    @property
    def train_folds(self) -> range:
        return range(1, self.clip_set.folds - 1)

    @property
    def test_fold(self) -> int:
        return self.clip_set.folds


PROTOCOLS = {
    "esc50": Protocol(ESC50, (30, 5, 5, 5, 5), clip_s=5.0, bands=128, hop=512),
    "urbansound8k": Protocol(URBANSOUND8K, (2, 2, 2, 2, 2), clip_s=4.0, bands=64, hop=320),
}


@dataclass(frozen=True)
class Outcome:
    """What one variant measured on one class order. Accuracies are percentages."""

    matrix: list[list[float]] = field(default_factory=list)  # with the task known
    # With one head over all classes so far; a variant may give only the last stage.
    one_head: list[float] = field(default_factory=list)
    # By layer, over the tasks after the first: the percentage of batches on which equation 4 held,
    # and of single kernels' updates that were slowed.
    fired: list[float] = field(default_factory=list)
    damped: list[float] = field(default_factory=list)
    protected: list[list[int]] = field(default_factory=list)  # by stage, numbered through layers
    statistics_bytes: int = 0

    @classmethod
    def of_stages(cls, stages: Sequence[tuple[list[float], float]]) -> Outcome:
        """Gather what `ClassOrder.accuracies` gave at each stage."""
        return cls([row for row, _ in stages], [accuracy for _, accuracy in stages])


class ClassOrder:
    """One random assignment of classes to tasks. Classes are numbered in the order taught."""

    def __init__(self, protocol: Protocol, clips: Sequence[Clip], seed: int) -> None:
        names = sorted({clip.label for clip in clips})
        self.protocol, self.clips, self.seed = protocol, clips, seed
        self.labels = [names[i] for i in np.random.default_rng(seed).permutation(len(names))]
        self.tasks = [range(*ends) for ends in pairwise(accumulate(protocol.task_sizes, initial=0))]
        self.truth = np.array([self.labels.index(clip.label) for clip in clips])
        self.folds = np.array([clip.fold for clip in clips])

    def seen(self, stage: int) -> range:
        """Return the classes of all tasks up to and including `stage`."""
        return range(self.tasks[stage].stop)

    def select(self, classes: range, folds: Sequence[int]) -> IntArray:
        """Return the positions in `clips` of these classes in these folds."""
        return np.flatnonzero(np.isin(self.truth, classes) & np.isin(self.folds, folds))

    def train(self, classes: range) -> IntArray:
        return self.select(classes, self.protocol.train_folds)

    def test(self, classes: range) -> IntArray:
        return self.select(classes, [self.protocol.test_fold])

    def accuracies(self, scores: FloatArray, stage: int) -> tuple[list[float], float]:
        """Score one head's answers on `test(seen(stage))`: task by task, and over all classes."""
        truth = self.truth[self.test(self.seen(stage))]
        row = [accuracy_percent(scores, truth, task) for task in self.tasks[: stage + 1]]
        return row, accuracy_percent(scores, truth, self.seen(stage))


def load_clips(root: Path, protocol: Protocol) -> list[Clip]:
    """Return the data set's clips, once it is clear that every task can be taught and tested."""
    clips, name = read_clips(root, protocol.clip_set), protocol.clip_set.name
    labels, needed = {clip.label for clip in clips}, sum(protocol.task_sizes)
    advice = f"Give the whole of {name}."
    if len(labels) != needed:
        raise EdgeclError(f"{root} has {len(labels)} classes, but {name} has {needed}.\n{advice}")
    for folds, use in ((protocol.train_folds, "training"), ([protocol.test_fold], "test")):
        if missing := labels - {clip.label for clip in clips if clip.fold in folds}:
            raise EdgeclError(
                f"{root} has no {use} clip of {min(missing)!r}: every class needs one in "
                f"fold {' or '.join(map(str, folds))}.\n{advice}"
            )
    return clips
