"""What a model knows, and how well."""

import math
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from edgecl.model.examples import BACKGROUND
from edgecl.model.file import VERSION
from edgecl.model.model import Model
from edgecl.model.settings import Use
from edgecl.model.store import ModelStore

COMMANDS: dict[str, Use] = {"classify": "clip", "listen": "stream", "localize": "track"}
RESEMBLING_SCORE = 0.15  # an unrelated sound scores about 0.06


@dataclass(frozen=True)
class SoundInfo:
    """`recall` and `threshold` are by command. Recall is None if no example could be held out."""

    label: str
    examples: int
    recall: dict[str, float | None]
    threshold: dict[str, float]
    resembles: str | None  # the other sound that its examples are most often taken for


@dataclass(frozen=True)
class ModelInfo:
    path: str
    format_version: int
    size_bytes: int
    labels: tuple[str, ...]
    tasks: dict[str, tuple[str, ...]]
    sounds: tuple[SoundInfo, ...]
    background_examples: int


def info(model: str | Path | None = None) -> ModelInfo:
    """Describe a model."""
    store = ModelStore(model)
    return describe(store.read(), store)


def describe(model: Model, store: ModelStore) -> ModelInfo:
    tags = model.examples["clip"].tags

    def examples(owner: int) -> int:
        return len(np.unique(tags["take"][tags["owner"] == owner]))

    def sound(index: int) -> SoundInfo:
        heads = {command: model.head(use) for command, use in COMMANDS.items()}
        recall = {name: round(float(head.recall[index]), 3) for name, head in heads.items()}
        others = np.where(
            np.arange(len(model.labels)) == index, 0, heads["listen"].confusion[index]
        )
        return SoundInfo(
            model.labels[index],
            examples(index),
            {name: None if math.isnan(share) else share for name, share in recall.items()},
            {name: round(float(head.thresholds[index]), 3) for name, head in heads.items()},
            model.labels[others.argmax()] if others.max() > RESEMBLING_SCORE else None,
        )

    sounds = tuple(map(sound, range(len(model.labels))))
    size = store.path.stat().st_size
    return ModelInfo(
        str(store.path),
        VERSION,
        size,
        model.labels,
        dict(model.tasks),
        sounds,
        examples(BACKGROUND),
    )
