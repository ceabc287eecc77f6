"""A model: an extractor, the examples that it was taught, and a head for each use."""

from dataclasses import dataclass, field

from edgecl.datasets.labels import label_key
from edgecl.errors import EdgeclError
from edgecl.model.examples import Examples
from edgecl.model.extractor import Extractor
from edgecl.model.head import Head
from edgecl.model.settings import Use

MAX_CLASSES = 250  # beyond this, each class has too small a share of a head's landmarks


@dataclass(frozen=True)
class Model:
    extractor: Extractor
    examples: dict[Use, Examples]  # empty in a model that was opened only to be run
    heads: dict[Use, Head] = field(default_factory=dict)
    labels: tuple[str, ...] = ()
    tasks: dict[str, tuple[str, ...]] = field(default_factory=dict)  # the labels of each

    def find(self, label: str) -> int | None:
        """Return a class's index, whatever the case and spacing of `label`."""
        keys = [label_key(known) for known in self.labels]
        return keys.index(label_key(label)) if label_key(label) in keys else None

    def index(self, label: str) -> int:
        if (index := self.find(label)) is None:
            known = ", ".join(map(repr, self.labels)) or "nothing"
            raise EdgeclError(f"The model has no sound called {label!r}. It knows {known}.")
        return index

    def task_indices(self, task: str) -> list[int]:
        for name, labels in self.tasks.items():
            if label_key(name) == label_key(task):
                return [self.labels.index(label) for label in labels]
        known = ", ".join(map(repr, self.tasks))
        raise EdgeclError(f"The model has no task called {task!r}. It has {known}.")

    def head(self, use: Use) -> Head:
        if use not in self.heads:
            raise EdgeclError("The model knows no sounds. Teach it one with `edgecl learn-task`.")
        return self.heads[use]
