"""edgecl's own learner on a clip data set, through the code behind `learn-task` and `classify`."""

from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Literal

import numpy as np

from edgecl.arrays import FloatArray, IntArray
from edgecl.evaluation.metrics.continual import accuracy_percent
from edgecl.evaluation.protocols.clip_tasks import ClassOrder, Outcome
from edgecl.model.model import Model
from edgecl.runtime.classifier import Classifier
from edgecl.teaching.learn import teach
from edgecl.teaching.recordings import Recording

Kernels = Literal["hebbian", "random"]
FEW_CLIPS = 5
QUIETER_DB = 20
TASKS = 5  # of equal size, in cross-validation


class Learner:
    """The learner with one kind of kernels, on one class order."""

    def __init__(
        self, order: ClassOrder, read: Callable[[Path], FloatArray], kernels: Kernels
    ) -> None:
        self._order, self._read, self._kernels = order, read, kernels
        self._classes = range(len(order.labels))

    def incremental(self, *, adapt: bool) -> Outcome:
        """Follow the paper's protocol. The first task makes a Hebbian pass, `adapt` or not."""
        model, first = self._first_stage
        results = [first]
        for stage, task in enumerate(self._order.tasks[1:], start=1):
            model = self._teach(model, self._order.train(task), adapt=adapt)
            results.append(self._test(model, stage))
        return Outcome.of_stages(results)

    def joint(self) -> Outcome:
        """Teach a new model all classes so far at every stage: the reference for IM."""
        order, results = self._order, [self._first_stage[1]]
        for stage in range(1, len(order.tasks)):
            results.append(self._test(self._teach(None, order.train(order.seen(stage))), stage))
        return Outcome.of_stages(results)

    def cross_validate(self, fold: int) -> dict[str, float]:
        """Teach the other folds as five tasks. The last fold is also heard at a lower level."""
        model = self._teach_tasks(self._equal_tasks(), fold)
        result = {"accuracy": self._accuracy(model, fold)}
        if fold == self._order.protocol.test_fold:
            result["quieter"] = self._accuracy(model, fold, gain=10 ** (-QUIETER_DB / 20))
        return result

    def reversed_tasks(self) -> float:
        """Repeat the last fold's cross-validation with the tasks in the opposite order."""
        fold = self._order.protocol.test_fold
        return self._accuracy(self._teach_tasks(self._equal_tasks()[::-1], fold), fold)

    def all_at_once(self) -> float:
        """Repeat the last fold's cross-validation as a single task."""
        fold = self._order.protocol.test_fold
        return self._accuracy(self._teach_tasks([self._classes], fold), fold)

    def few_clips(self) -> float:
        """Teach each class from a few clips drawn from the other folds, and test on the last."""
        fold, rng = self._order.protocol.test_fold, np.random.default_rng(self._order.seed)
        pools = (self._outside(fold, range(label, label + 1)) for label in self._classes)
        chosen = np.concatenate([rng.permutation(pool)[:FEW_CLIPS] for pool in pools])
        return self._accuracy(self._teach(None, chosen), fold)

    @cached_property
    def _first_stage(self) -> tuple[Model, tuple[list[float], float]]:
        model = self._teach(None, self._order.train(self._order.tasks[0]))
        return model, self._test(model, 0)

    def _equal_tasks(self) -> list[range]:
        size = len(self._classes) // TASKS
        return [self._classes[start : start + size] for start in self._classes[::size]]

    def _outside(self, fold: int, classes: range) -> IntArray:
        return self._order.select(classes, sorted(set(self._order.folds.tolist()) - {fold}))

    def _teach_tasks(self, tasks: Sequence[range], test_fold: int) -> Model:
        model = self._teach(None, self._outside(test_fold, tasks[0]))
        for task in tasks[1:]:
            model = self._teach(model, self._outside(test_fold, task))
        return model

    def _teach(self, model: Model | None, positions: IntArray, *, adapt: bool = False) -> Model:
        clips = (self._order.clips[position] for position in positions)
        recordings = (Recording(clip.label, self._read(clip.path)) for clip in clips)
        return teach(model, recordings, adapt=adapt, uses=("clip",), kernels=self._kernels)

    def _scores(self, model: Model, positions: IntArray, gain: float = 1.0) -> FloatArray:
        """Return (clips, classes taught), with the classes in the order's numbering."""
        classifier, clips = Classifier(model), self._order.clips
        scores = np.array([classifier.scores(gain * self._read(clips[i].path)) for i in positions])
        labels = self._order.labels[: len(classifier.labels)]
        return scores[:, [classifier.labels.index(label) for label in labels]]

    def _test(self, model: Model, stage: int) -> tuple[list[float], float]:
        order = self._order
        return order.accuracies(self._scores(model, order.test(order.seen(stage))), stage)

    def _accuracy(self, model: Model, fold: int, *, gain: float = 1.0) -> float:
        positions = self._order.select(self._classes, [fold])
        scores = self._scores(model, positions, gain)
        return accuracy_percent(scores, self._order.truth[positions], self._classes)
