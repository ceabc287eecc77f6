"""Naming whole recordings."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from edgecl.api.sounds import Sounds, as_mono, each_sound, listed
from edgecl.audio.files import mono_blocks
from edgecl.errors import EdgeclError
from edgecl.model.head import check_sensitivity
from edgecl.model.model import Model
from edgecl.model.store import ModelStore
from edgecl.runtime.classifier import Classifier


@dataclass(frozen=True)
class Result:
    file: str | None  # None for an array
    label: str  # the best class
    score: float
    known: bool  # whether the score passes that class's threshold


def classify(
    sounds: Sounds,
    *,
    model: str | Path | None = None,
    task: str | None = None,
    rate: int | None = None,
    sensitivity: float = 0.0,
    on_error: Callable[[EdgeclError], None] | None = None,
) -> list[Result]:
    """Return the best class of each file, array or file in a folder, among those of `task`.

    A recording that cannot be read raises an error, or is handed to `on_error` and skipped.
    """
    return list(results(sounds, model, task, rate, sensitivity, on_error))


def results(
    sounds: Sounds,
    model: str | Path | None,
    task: str | None,
    rate: int | None,
    sensitivity: float,
    on_error: Callable[[EdgeclError], None] | None,
) -> Iterator[Result]:
    """Yield what `classify` returns, each as soon as it is known."""
    store = ModelStore(model)
    known, classifier = _opened(store.path, store.version())
    choices = list(range(len(known.labels))) if task is None else known.task_indices(task)
    thresholds = known.head("clip").shifted_thresholds(check_sensitivity(sensitivity))

    @contextmanager
    def excused() -> Iterator[None]:
        try:
            yield
        except EdgeclError as error:
            if on_error is None:
                raise
            on_error(error)

    for given in listed(sounds):
        with excused():
            for sound in each_sound([given]):
                with excused():
                    if isinstance(sound, Path):
                        file = str(given if sound == Path(str(given)) else sound)  # as it was typed
                        scores = classifier.best_scores(mono_blocks(sound))
                    else:
                        file, scores = None, classifier.best_scores([as_mono(sound, rate)])
                    best = choices[scores[choices].argmax()]
                    passes = bool(scores[best] >= thresholds[best])
                    yield Result(file, known.labels[best], round(float(scores[best]), 4), passes)


@lru_cache(maxsize=2)
def _opened(path: Path, version: object) -> tuple[Model, Classifier]:
    """Opening a model takes far longer than a clip does, so it is kept until its file changes."""
    model = ModelStore(path).read_taught()
    return model, Classifier(model)
