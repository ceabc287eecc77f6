"""The closed-form head: which examples it is fitted to, and how much each counts."""

from dataclasses import dataclass

import numpy as np

from edgecl.arrays import BoolArray, FloatArray, IntArray
from edgecl.model.examples import BACKGROUND, NOBODY, PROCEDURAL, Examples, Tags
from edgecl.model.head import Head
from edgecl.model.settings import Use
from edgecl.teaching.ridge import Fit, Problem, fit_exactly, fit_landmarks
from edgecl.teaching.thresholds import Caution, HeldOut, calibrate, to_logits


@dataclass(frozen=True)
class Recipe:
    sharpness: float
    ridge: float
    landmarks: int | None  # None makes every example one, which is too slow ten times a second
    positives: int  # at most this many enter a fit, shared among the classes: it bounds the time
    negative_weight: float
    caution: Caution


RECIPES: dict[Use, Recipe] = {
    "clip": Recipe(1.0, 0.02, None, 4800, 0.1, Caution(0.2, 0.5, 0.45)),
    "stream": Recipe(2.0, 0.3, 768, 4800, 1.0, Caution(0.285, 0.5, 0.58)),
    "track": Recipe(1.0, 0.6, 1280, 6900, 0.5, Caution(0.36, 0.0, 0.36)),
}
NEGATIVE_LANDMARKS = 0.35  # their share
SUSPECT_OUTPUT = 0.5  # a negative that a class's head rates above this is that class


def places_by_rank(tags: Tags) -> IntArray:
    """Number the examples of each owner and sign from 0, in order of rank."""
    order = np.lexsort((tags["rank"], tags["positive"], tags["owner"]))
    groups = 2 * tags["owner"][order] + tags["positive"][order]
    places = np.empty(len(tags), int)
    places[order] = np.arange(len(tags)) - np.searchsorted(groups, groups)
    return places


def fit_head(examples: Examples, classes: int, recipe: Recipe) -> Head:
    """Fit scores near 1 for a class's examples and near 0 for all others.

    The result depends on the examples alone, and not on the order in which they were taught.
    """
    fit, held_out = solve(examples, classes, recipe)
    if len(wrong := _other_classes(held_out)):
        fit, held_out = solve(
            examples[~np.isin(examples.tags["rendition"], wrong)], classes, recipe
        )
    thresholds, recall, confusion = calibrate(held_out, recipe.caution)
    # The graph leaves the kernel's constant terms, and the slope of the sigmoid, to these weights.
    weights = np.exp(-recipe.sharpness) * fit.weights[:-1].astype(float)
    biases = to_logits(fit.weights[-1] - weights.sum(axis=0))
    weights = to_logits(weights) - to_logits(np.zeros(1))
    parts = (recipe.sharpness, weights, biases, thresholds, recall, confusion)
    return Head(fit.landmarks, *(np.asarray(part, np.float32) for part in parts))


def solve(examples: Examples, classes: int, recipe: Recipe) -> tuple[Fit, HeldOut]:
    enrolled = np.flatnonzero(_enrolled(examples.tags, classes, recipe))
    units, alone = _units(examples.tags[enrolled], classes)
    order = np.lexsort((examples.tags["rank"][enrolled], units))
    examples = examples[enrolled[order]]
    tags = examples.tags
    targets = np.zeros((len(tags), classes), np.float32)
    targets[tags["positive"], tags["owner"][tags["positive"]]] = 1
    problem = Problem(
        examples.embeddings,
        targets,
        _importance(tags, recipe),
        units[order],
        recipe.sharpness,
        recipe.ridge,
    )
    if recipe.landmarks is None:
        fit = fit_exactly(problem)
    else:
        fit = fit_landmarks(problem, _landmarks(tags, recipe.landmarks))
    return fit, HeldOut(fit.held_out, tags, alone)


def _other_classes(held_out: HeldOut) -> IntArray:
    """Return the near misses of one class that are another, as a beep an octave up may be."""
    tags = held_out.tags
    rows = np.flatnonzero(~tags["positive"] & (tags["owner"] >= 0))
    outputs = held_out.outputs[rows]
    outputs[np.arange(len(rows)), tags["owner"][rows]] = 0
    return tags["rendition"][rows[outputs.max(axis=1) > SUSPECT_OUTPUT]]


def _enrolled(tags: Tags, classes: int, recipe: Recipe) -> BoolArray:
    quota = recipe.positives // classes
    fits = places_by_rank(tags) < np.where(tags["positive"], quota, quota // 4)
    return (fits | (tags["owner"] < 0)) & (tags["aside"] == NOBODY)


def _importance(tags: Tags, recipe: Recipe) -> FloatArray:
    """A class with few examples counts nearly as much as one with many."""
    weights = np.where(tags["owner"] == BACKGROUND, 1.0, recipe.negative_weight)
    owners = tags["owner"][tags["positive"]]
    counts = np.bincount(owners)[owners]
    weights[tags["positive"]] = np.sqrt(counts.mean() / counts) if len(counts) else 1
    return weights.astype(np.float32)


def _landmarks(tags: Tags, count: int) -> IntArray:
    """Take turns among the classes. The user's own negatives go before procedural ones."""
    near_miss = ~tags["positive"] & (tags["owner"] >= 0)
    pace = np.select([tags["owner"] == PROCEDURAL, near_miss], [2, 8], 1)
    order = np.lexsort((tags["rank"], (1 + places_by_rank(tags)) * pace))
    positives, negatives = order[tags["positive"][order]], order[~tags["positive"][order]]
    positives = positives[: round(count * (1 - NEGATIVE_LANDMARKS))]
    return np.r_[positives, negatives[: count - len(positives)]]


def _units(tags: Tags, classes: int) -> tuple[IntArray, BoolArray]:
    """Return what is held out together, and which classes have nothing left without it.

    That is a whole recording with all its copies. Of a class with one recording, or of the
    background, it is a take.
    """
    units, alone = tags["take"].astype(np.int64), np.zeros(classes, bool)
    for index in range(classes):
        own = tags["owner"] == index
        positive = own & tags["positive"]
        if len(np.unique(tags["recording"][positive])) > 1:
            units[own] = tags["recording"][own]
        alone[index] = len(np.unique(units[positive])) < 2
    return units, alone
