"""Which examples a model keeps, so that its size for each class is bounded."""

from dataclasses import replace

import numpy as np

from edgecl.arrays import BoolArray
from edgecl.model.examples import BACKGROUND, NOBODY, PROCEDURAL, Examples, Tags
from edgecl.model.settings import Use
from edgecl.teaching.heads import RECIPES, SUSPECT_OUTPUT, places_by_rank, solve
from edgecl.teaching.procedural import Rng

MOST_PER_CLASS: dict[Use, int] = {"clip": 192, "stream": 384, "track": 576}
BACKGROUND_ROOM = 1024
SPARE = 1.5  # among many classes, each keeps this many times what a head can use of it
SUSPECT_LANDMARKS = 256  # enough to find a class in the background, and quick


def class_room(use: Use, classes: int) -> int:
    """Return how many examples each class may keep. Clips are few, and are never thinned out."""
    share = round(SPARE * RECIPES[use].positives / max(classes, 1))
    return MOST_PER_CLASS[use] if use == "clip" else min(MOST_PER_CLASS[use], share)


def trimmed(examples: Examples, room: int) -> Examples:
    """Drop what each class has beyond its `room`, and the background beyond its own."""
    owners = examples.tags["owner"]
    rooms = np.where(owners == BACKGROUND, BACKGROUND_ROOM, room)
    return examples[(places_by_rank(examples.tags) < rooms) | (owners == PROCEDURAL)]


def merged(old: Examples, new: Examples, room: int, rng: Rng) -> Examples:
    """Add new examples. An owner without room for all gives the new ones at least half of it."""
    new = trimmed(new, room)
    stays, keep, tags = ~_superseded(old.tags, new.tags), np.ones(len(new), bool), old.tags.copy()
    for owner, positive in np.unique(new.tags[["owner", "positive"]]).tolist():
        arriving, present = (
            np.flatnonzero((x["owner"] == owner) & (x["positive"] == positive) & free)
            for x, free in ((new.tags, keep), (tags, stays))
        )
        places = BACKGROUND_ROOM if owner == BACKGROUND else room
        admitted = min(len(arriving), max(places // 2, places - len(present)))
        keep[rng.permutation(arriving)[admitted:]] = False
        stays[rng.permutation(present)[places - admitted :]] = False
        tags["rank"][present] = rng.integers(
            2**32, size=len(present)
        )  # survivors of a trim rank low
    return trimmed(Examples.joined([Examples(old.embeddings, tags)[stays], new[keep]]), room)


def _superseded(old: Tags, new: Tags) -> BoolArray:
    """A take that is taught again replaces its earlier self, under whatever name that was.

    But a class does not lose its last take to another.
    """
    again = np.isin(old["take"], new["take"]) & (old["owner"] != PROCEDURAL)
    survivors = np.r_[BACKGROUND, new["owner"], old["owner"][old["positive"] & ~again]]
    return again & np.isin(old["owner"], survivors)


def with_suspects_aside(
    old: Examples, new: Examples, known: int, classes: int, use: Use
) -> Examples:
    """Mark the stored background that turns out to be one of the classes from `known` on.

    Otherwise a sound that was once background could never be learned.
    """
    tags = old.tags.copy()
    suspects = np.flatnonzero((tags["owner"] == BACKGROUND) & (tags["aside"] == NOBODY))
    if not len(suspects) or classes == known:
        return old
    lesson = Examples.joined([old[tags["owner"] == PROCEDURAL], new[new.tags["owner"] >= known]])
    recipe = replace(RECIPES[use], landmarks=SUSPECT_LANDMARKS * (1 + (classes - known > 2)))
    rated = solve(lesson, classes, recipe)[0].outputs(old.embeddings[suspects])[:, known:]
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
