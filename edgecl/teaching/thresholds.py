"""Thresholds and quality figures, from what the head says of recordings that it has not seen."""

from dataclasses import dataclass

import numpy as np

from edgecl.arrays import BoolArray, FloatArray
from edgecl.model.examples import Tags

# Scores are a sigmoid of the regression's output, which aims at 0 or 1 but is not bound by them.
SLOPE, MIDPOINT = 8.0, 0.35


@dataclass(frozen=True)
class HeldOut:
    outputs: FloatArray  # (examples, classes)
    tags: Tags
    alone: BoolArray  # (classes,): taught from one take, so its own rows say nothing


@dataclass(frozen=True)
class Caution:
    least: float
    share: float
    quantile: float


def to_logits(outputs: FloatArray) -> FloatArray:
    return SLOPE * (outputs - MIDPOINT)


def to_scores(outputs: FloatArray) -> FloatArray:
    return 1 / (1 + np.exp(-to_logits(outputs)))


def calibrate(held_out: HeldOut, caution: Caution) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return each class's threshold and recall, and the mean score of [truth, class]."""
    tags, classes = held_out.tags, held_out.outputs.shape[1]
    keys = tags["rendition"].astype(np.int64) * 2 + tags["positive"]
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    best = np.full((len(first), classes), -np.inf)  # each rendition at its best moment
    np.maximum.at(best, inverse, held_out.outputs)
    truth = np.where(tags["positive"], tags["owner"], -1)[first]
    thresholds, recall, confusion = (
        np.zeros(classes),
        np.full(classes, np.nan),
        np.zeros((classes, classes)),
    )
    for index in range(classes):
        own, others = best[truth == index], best[truth != index, index]
        thresholds[index] = max(caution.least, np.quantile(others, caution.quantile))
        if len(own):
            confusion[index] = to_scores(own).mean(axis=0)
        if not held_out.alone[index]:
            thresholds[index] = max(thresholds[index], caution.share * np.median(own[:, index]))
            recall[index] = np.mean(
                (own[:, index] >= thresholds[index]) & (own.argmax(axis=1) == index)
            )
    return to_scores(thresholds), recall, confusion
