"""Changes to a model that need no audio."""

from dataclasses import replace

from edgecl.datasets.labels import clean_label
from edgecl.errors import EdgeclError
from edgecl.model.head import Head
from edgecl.model.model import Model
from edgecl.model.settings import Use
from edgecl.teaching.drift import carry_over
from edgecl.teaching.embedder import Embedder
from edgecl.teaching.heads import RECIPES, fit_head
from edgecl.teaching.heap import release_freed_memory
from edgecl.teaching.memory import without_class
from edgecl.teaching.seeding import procedural_probes

INT8_PROBES = 200


def refitted(model: Model) -> Model:
    """Return the model with heads fitted to its examples."""
    heads = {}
    for use in model.examples if model.labels else ():
        release_freed_memory()
        heads[use] = fit_head(model.examples[use], len(model.labels), RECIPES[use])
    return replace(model, heads=heads)


def forgotten(model: Model, label: str) -> Model:
    index = model.index(label)
    gone = model.labels[index]
    tasks = {name: tuple(x for x in labels if x != gone) for name, labels in model.tasks.items()}
    return refitted(
        replace(
            model,
            examples={use: without_class(stored, index) for use, stored in model.examples.items()},
            labels=model.labels[:index] + model.labels[index + 1 :],
            tasks={name: labels for name, labels in tasks.items() if labels},
        )
    )


def renamed(model: Model, label: str, new_label: str) -> Model:
    index, new_label = model.index(label), clean_label(new_label)
    if model.find(new_label) not in (None, index):
        raise EdgeclError(
            f"The model already has a sound called {new_label!r}. Choose another name."
        )

    def swapped(labels: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(new_label if x == model.labels[index] else x for x in labels)

    tasks = {name: swapped(labels) for name, labels in model.tasks.items()}
    return replace(model, labels=swapped(model.labels), tasks=tasks)


def int8_head(model: Model, use: Use) -> Head:
    """Fit a head to what 8-bit layers make of the stored examples."""
    before, after = Embedder(model.extractor, use), Embedder(model.extractor, use, int8=True)
    examples = carry_over(model.examples[use], before, after, procedural_probes(INT8_PROBES))
    return fit_head(examples, len(model.labels), RECIPES[use])
