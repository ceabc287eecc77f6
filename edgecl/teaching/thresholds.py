"""Thresholds and quality figures, from what the head says of recordings that it has not seen."""

from dataclasses import dataclass

import numpy as np

from edgecl.arrays import BoolArray, FloatArray
from edgecl.model.examples import Tags

# Scores are a sigmoid of the regression's output, which aims at 0 or 1 but is not bound by them.
SLOPE, MIDPOINT = 8.0, 0.35
REACH_QUANTILE = 0.998  # of other sounds' outputs: the few that come closest


@dataclass(frozen=True)
class HeldOut:
    outputs: FloatArray  # (examples, classes)
    tags: Tags
    alone: BoolArray  # (classes,): taught from one take, so its own rows say nothing


@dataclass(frozen=True)
class Caution:
    """A threshold is `least` plus a `share` of the output that other sounds reach, up to `most`."""

    least: float
    share: float
    most: float


def to_logits(outputs: FloatArray) -> FloatArray:
    return SLOPE * (outputs - MIDPOINT)


def to_scores(outputs: FloatArray) -> FloatArray:
    return 1 / (1 + np.exp(-to_logits(outputs)))


def calibrate(held_out: HeldOut, caution: Caution) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return each class's threshold and recall, and the mean score of [truth, class]."""
    tags, classes = held_out.tags, held_out.outputs.shape[1]
    truths = np.where(tags["positive"], tags["owner"], -1)
    keys = tags["rendition"].astype(np.int64) * (classes + 1) + truths
    _, first, inverse = np.unique(keys, return_index=True, return_inverse=True)
    best = np.full((len(first), classes), -np.inf)  # each rendition at its best moment
    np.maximum.at(best, inverse, held_out.outputs)
    truth = truths[first]
    thresholds, recall, confusion = (
        np.zeros(classes),
        np.full(classes, np.nan),
        np.zeros((classes, classes)),
    )
    for index in range(classes):
        own = best[truth == index]
        reach = float(np.quantile(held_out.outputs[truths != index, index], REACH_QUANTILE))
        thresholds[index] = min(caution.least + caution.share * max(reach, 0), caution.most)
        if len(own):
            confusion[index] = to_scores(own).mean(axis=0)
        if not held_out.alone[index]:
            recall[index] = np.mean(
                (own[:, index] >= thresholds[index]) & (own.argmax(axis=1) == index)
            )
    return to_scores(thresholds), recall, confusion
