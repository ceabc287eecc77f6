"""A model as named arrays and a JSON description, and back."""

from collections.abc import Callable
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray

from edgecl.hebbian.statistics import KernelHistory
from edgecl.model.examples import TAG, Examples
from edgecl.model.extractor import Extractor, Layer, Projection
from edgecl.model.head import Head
from edgecl.model.model import Model
from edgecl.model.settings import USES, Settings

Arrays = dict[str, NDArray[Any]]
EXAMPLES = "examples."  # the prefix of the arrays that only teaching needs


def encode(model: Model) -> tuple[Arrays, dict[str, Any]]:
    groups: dict[str, Arrays] = {}
    for branch, layers in enumerate(model.extractor.branches):
        for depth, layer in enumerate(layers):
            own = {name: array for name, array in vars(layer).items() if name != "history"}
            groups[f"layer.{branch}.{depth}"] = own
            groups[f"history.{branch}.{depth}"] = layer.history.to_arrays()
    groups |= {f"projection.{use}": vars(x) for use, x in model.extractor.projections.items()}
    groups |= {f"head.{use}": vars(head) for use, head in model.heads.items()}
    for use, examples in model.examples.items():
        tags = {name: examples.tags[name] for name in TAG.names or ()}
        groups[EXAMPLES + use] = {"embeddings": examples.embeddings, **tags}
    arrays = {
        f"{prefix}.{name}": np.asarray(array, order="C")
        for prefix, group in groups.items()
        for name, array in group.items()
    }
    settings = asdict(model.extractor.settings)
    return arrays, {"settings": settings, "labels": model.labels, "tasks": model.tasks}


def decode(arrays: Arrays, description: dict[str, Any]) -> Model:
    def group(prefix: str) -> Arrays:
        return {
            name.removeprefix(f"{prefix}."): array
            for name, array in arrays.items()
            if name.startswith(f"{prefix}.")
        }

    def by_use(prefix: str, make: Callable[..., Any]) -> dict[Any, Any]:
        return {use: make(**parts) for use in USES if (parts := group(prefix + use))}

    settings = Settings.from_dict(description["settings"])
    branches = tuple(
        tuple(
            Layer(
                **group(f"layer.{branch}.{depth}"),
                history=KernelHistory.from_arrays(group(f"history.{branch}.{depth}")),
            )
            for depth in range(len(shape.layers))
        )
        for branch, shape in enumerate(settings.branches)
    )
    return Model(
        Extractor(settings, branches, by_use("projection.", Projection)),
        by_use(EXAMPLES, _examples),
        by_use("head.", Head),
        tuple(description["labels"]),
        {name: tuple(labels) for name, labels in description["tasks"].items()},
    )


def _examples(embeddings: NDArray[Any], **columns: NDArray[Any]) -> Examples:
    tags = np.zeros(len(embeddings), TAG)
    for name in TAG.names or ():
        tags[name] = columns[name]
    return Examples(embeddings, tags)
