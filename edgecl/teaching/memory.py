"""Which examples a model keeps, so that its size for each class is bounded."""

from dataclasses import replace

import numpy as np

from edgecl.model.examples import BACKGROUND, NOBODY, PROCEDURAL, Examples
from edgecl.model.settings import Use
from edgecl.teaching.heads import RECIPES, outputs, places_by_rank, solve
from edgecl.teaching.procedural import Rng

MOST_PER_CLASS: dict[Use, int] = {"clip": 192, "stream": 384, "track": 432}
BACKGROUND_SHARES = 3  # the background has room for as many examples as this many classes
SUSPECT_OUTPUT = 0.5  # background that a new class's head rates above this is that class
SUSPECT_LANDMARKS = 256  # enough to find it, and quick


def trimmed(examples: Examples, use: Use) -> Examples:
    """Drop what each owner has beyond its room."""
    owners = examples.tags["owner"]
    room = MOST_PER_CLASS[use] * np.where(owners == BACKGROUND, BACKGROUND_SHARES, 1)
    return examples[(places_by_rank(examples.tags) < room) | (owners == PROCEDURAL)]


def merged(old: Examples, new: Examples, use: Use, rng: Rng) -> Examples:
    """Add new examples. An owner without room for all gives the new ones at least half of it.

    A take that is taught again replaces its earlier self, also where that was background.
    """
    new = trimmed(new, use)
    stays = ~((old.tags["owner"] == BACKGROUND) & np.isin(old.tags["take"], new.tags["take"]))
    keep = np.ones(len(new), bool)
    ranks = old.tags["rank"].copy()
    for owner in np.unique(new.tags["owner"]):
        arriving = np.flatnonzero(new.tags["owner"] == owner)
        own = old.tags["owner"] == owner
        stays &= ~(own & np.isin(old.tags["take"], new.tags["take"][arriving]))
        present = np.flatnonzero(own & stays)
        room = MOST_PER_CLASS[use] * (BACKGROUND_SHARES if owner == BACKGROUND else 1)
        admitted = min(len(arriving), max(room // 2, room - len(present)))
        keep[rng.permutation(arriving)[admitted:]] = False
        stays[rng.permutation(present)[room - admitted :]] = False
        ranks[present] = rng.integers(2**32, size=len(present))  # survivors of a trim rank low
    tags = old.tags.copy()
    tags["rank"] = ranks
    return Examples(
        np.concatenate([old.embeddings[stays], new.embeddings[keep]]),
        np.concatenate([tags[stays], new.tags[keep]]),
    )


def with_suspects_aside(
    old: Examples, new: Examples, known: int, classes: int, use: Use
) -> Examples:
    """Mark the stored negatives that turn out to be one of the classes from `known` on.

    Otherwise a sound that was once background could never be learned.
    """
    tags = old.tags.copy()
    suspects = np.flatnonzero(
        ~tags["positive"] & (tags["owner"] != PROCEDURAL) & (tags["aside"] == NOBODY)
    )
    if not len(suspects) or classes == known:
        return old
    lesson = Examples.joined([old[tags["owner"] == PROCEDURAL], new[new.tags["owner"] >= known]])
    recipe = replace(RECIPES[use], landmarks=SUSPECT_LANDMARKS * (1 + (classes - known > 2)))
    landmarks, weights, _ = solve(lesson, classes, recipe)
    rated = outputs(old.embeddings[suspects], landmarks, weights, recipe)[:, known:]
    # One moment gives a sound away, and its other moments would still count against it.
    for row in np.flatnonzero(rated.max(axis=1) > SUSPECT_OUTPUT):
        same = suspects[tags["rendition"][suspects] == tags["rendition"][suspects[row]]]
        tags["aside"][same] = known + rated[row].argmax()
    return Examples(old.embeddings, tags)


def without_class(examples: Examples, index: int) -> Examples:
    """Remove a class, number the later ones down, and restore what was set aside for it."""
    rest = examples[examples.tags["owner"] != index]
    rest.tags["aside"][rest.tags["aside"] == index] = NOBODY
    for column in ("owner", "aside"):
        rest.tags[column][rest.tags[column] > index] -= 1
    return rest
