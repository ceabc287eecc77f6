"""The closed-form head: kernel ridge regression on a bounded set of landmarks (Nyström)."""

from dataclasses import dataclass

import numpy as np

from edgecl.arrays import BoolArray, FloatArray, IntArray
from edgecl.model.examples import BACKGROUND, NOBODY, PROCEDURAL, Examples, Tags
from edgecl.model.head import Head
from edgecl.model.settings import Use
from edgecl.teaching.thresholds import Caution, HeldOut, calibrate, to_logits


@dataclass(frozen=True)
class Recipe:
    sharpness: float  # of the kernel exp(sharpness · (cosine − 1))
    ridge: float
    landmarks: int
    positives: int  # at most this many enter a fit, shared among the classes: it bounds the time
    negative_weight: float
    negative_landmarks: float  # their share
    caution: Caution


RECIPES: dict[Use, Recipe] = {
    "clip": Recipe(1.0, 0.05, 1024, 4800, 0.3, 0.1, Caution(0.3, 0.5, 0.99)),
    "stream": Recipe(2.0, 0.3, 768, 4800, 1.0, 0.4, Caution(0.3, 0.5, 0.99)),
    "track": Recipe(1.5, 0.3, 768, 4800, 0.5, 0.3, Caution(0.3, 0.5, 0.99)),
}
JITTER = 1e-3  # keeps nearly equal landmarks apart in single precision
CHUNK = 1024  # rows that are in floating point at once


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
    landmarks, weights, held_out = solve(examples, classes, recipe)
    thresholds, recall, confusion = calibrate(held_out, recipe.caution)
    # The graph leaves the kernel's constant terms, and the slope of the sigmoid, to these weights.
    floor = np.exp(-recipe.sharpness)
    biases = to_logits(weights[-1] - floor * weights[:-1].sum(axis=0))
    weights = to_logits(floor * weights[:-1].astype(float)) - to_logits(np.zeros(1))
    parts = (recipe.sharpness, weights, biases, thresholds, recall, confusion)
    return Head(landmarks, *(np.asarray(part, np.float32) for part in parts))


def solve(examples: Examples, classes: int, recipe: Recipe) -> tuple[IntArray, FloatArray, HeldOut]:
    """Return the landmarks, their weights with the intercept last, and the held-out outputs."""
    examples = examples[_enrolled(examples.tags, classes, recipe)]
    tags = examples.tags
    targets = np.zeros((len(tags), classes), np.float32)
    targets[tags["positive"], tags["owner"][tags["positive"]]] = 1
    roots = np.sqrt(_weights(tags, recipe))[:, None]
    chosen = _landmarks(tags, recipe)
    features = _kernel(examples.embeddings, examples.embeddings[chosen], recipe.sharpness)
    penalty = np.pad(features[chosen, :-1], (0, 1)) + JITTER * np.eye(
        len(chosen) + 1, dtype=np.float32
    )
    features *= roots
    inverse = np.linalg.inv(features.T @ features + recipe.ridge * penalty)
    weights = inverse @ (features.T @ (targets * roots))
    residuals = targets * roots - features @ weights
    units, alone = _units(tags, classes)
    _hold_out(residuals, features, inverse, units)
    return examples.embeddings[chosen], weights, HeldOut(targets - residuals / roots, tags, alone)


def outputs(
    embeddings: IntArray, landmarks: IntArray, weights: FloatArray, recipe: Recipe
) -> FloatArray:
    """Return the regression's outputs, shape (embeddings, classes), from what `solve` gave."""
    return _kernel(embeddings, landmarks, recipe.sharpness) @ weights


def _enrolled(tags: Tags, classes: int, recipe: Recipe) -> BoolArray:
    quota = recipe.positives // classes
    fits = places_by_rank(tags) < np.where(tags["positive"], quota, quota // 2)
    return (fits | (tags["owner"] < 0)) & (tags["aside"] == NOBODY)


def _weights(tags: Tags, recipe: Recipe) -> FloatArray:
    """A class with few examples counts nearly as much as one with many."""
    weights = np.where(tags["owner"] == BACKGROUND, 1.0, recipe.negative_weight)
    owners = tags["owner"][tags["positive"]]
    counts = np.bincount(owners)[owners]
    weights[tags["positive"]] = np.sqrt(counts.mean() / counts) if len(counts) else 1
    return weights.astype(np.float32)


def _landmarks(tags: Tags, recipe: Recipe) -> IntArray:
    """Take turns among the classes. The user's own negatives go before procedural ones."""
    turns = places_by_rank(tags) * np.where(tags["owner"] == PROCEDURAL, 2, 1)
    order = np.lexsort((tags["rank"], turns))
    positives, negatives = order[tags["positive"][order]], order[~tags["positive"][order]]
    positives = positives[: round(recipe.landmarks * (1 - recipe.negative_landmarks))]
    return np.r_[positives, negatives[: recipe.landmarks - len(positives)]]


def unit_rows(embeddings: IntArray) -> FloatArray:
    rows = embeddings.astype(np.float32)
    rows /= np.sqrt(np.einsum("nd,nd->n", rows, rows))[:, None] + 1e-9
    return rows


def _kernel(embeddings: IntArray, landmarks: IntArray, sharpness: float) -> FloatArray:
    """Return each embedding's likeness to each landmark, 0 if unrelated, and then a 1."""
    columns = sharpness * unit_rows(landmarks).T
    features = np.ones((len(embeddings), len(landmarks) + 1), np.float32)
    for start in range(0, len(embeddings), CHUNK):
        rows = slice(start, start + CHUNK)
        features[rows, :-1] = (np.exp(unit_rows(embeddings[rows]) @ columns) - 1) * np.float32(
            np.exp(-sharpness)
        )
    return features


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


def _hold_out(
    residuals: FloatArray, features: FloatArray, inverse: FloatArray, units: IntArray
) -> None:
    """Turn residuals, in place, into those of fits that never saw each row's unit."""
    order = np.argsort(units, kind="stable")
    groups = np.split(order, np.flatnonzero(np.diff(units[order])) + 1)
    spread = features @ inverse
    for rows in groups:
        leverage = spread[rows] @ features[rows].T
        residuals[rows] = np.linalg.solve(np.eye(len(rows)) - leverage, residuals[rows])
