"""Teaching one task."""

import zlib
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache, partial
from itertools import count
from typing import Literal

import numpy as np

from edgecl.datasets.labels import clean_label, label_key
from edgecl.errors import EdgeclError
from edgecl.model.examples import BACKGROUND, Examples
from edgecl.model.file import SEED, read_model
from edgecl.model.model import MAX_CLASSES, Model
from edgecl.model.settings import USES, Settings, Use
from edgecl.teaching.drift import carry_over
from edgecl.teaching.editing import refitted
from edgecl.teaching.embedder import Embedder
from edgecl.teaching.heap import release_freed_memory
from edgecl.teaching.kernels import hebbian_pass
from edgecl.teaching.labelled_scenes import LabelledScenes, scene_examples
from edgecl.teaching.lesson import Lesson
from edgecl.teaching.memory import BACKGROUND_ROOM, class_room, merged, with_suspects_aside
from edgecl.teaching.recordings import Recording, Take
from edgecl.teaching.seeding import SeedPlan, build_seed, procedural_probes

Progress = Callable[[str, int, int], None]  # what is being done, steps finished, steps in all
FIRST_PROBES, ADAPT_PROBES = 32, 200  # at first, only procedural negatives need carrying over


def teach(
    model: Model | None,
    recordings: Iterable[Recording],
    *,
    scenes: LabelledScenes | None = None,
    task: str | None = None,
    adapt: bool = False,
    uses: Sequence[Use] = USES,
    kernels: Literal["hebbian", "random"] = "hebbian",
    progress: Progress = lambda *_: None,
) -> Model:
    """Return `model`, or a new one for None, with one more task learned.

    The first task, and any with `adapt`, makes a Hebbian pass. For experiments, `uses` can leave
    some uses out for good, and `kernels` can be random and never learn.
    """
    lesson = Lesson(recordings, scenes)
    if model is None:
        model = read_model(SEED) if kernels == "hebbian" else _random_seed(tuple(uses))
    model = replace(model, examples={use: model.examples[use] for use in uses}, heads={})
    named = _with_labels(model, lesson.labels, task)
    classes: list[str | None] = [*lesson.labels, *[None] * lesson.has_background]
    steps = len(classes) + 2
    progress("Listening to the examples", 0, steps)
    first = not model.extractor.branches[0][0].history.intervals and not model.labels
    if kernels == "hebbian" and (first or adapt) and (sample := lesson.sample()):
        model = _adapted(model, sample, plasticity=adapt)
        release_freed_memory()
    parts: dict[Use, list[Examples]] = {use: [] for use in uses}
    embedders = [Embedder(model.extractor, use) for use in uses]
    # Tracks take as long as the other uses together. A third thread would only add memory.
    with ThreadPoolExecutor(1) as pool:
        for done, label in enumerate(classes, 1):
            progress(f"Learning {'the background' if label is None else repr(label)}", done, steps)
            takes, owner = lesson.takes(label), BACKGROUND if label is None else named.index(label)
            if label is None:
                _check_background(takes, model, lesson.labels)
            rehearsed = partial(_rehearsed, takes=takes, owner=owner, classes=len(named.labels))
            beside = pool.map(rehearsed, embedders[:-1])
            parts[uses[-1]].append(rehearsed(embedders[-1]))
            for use, part in zip(uses, beside, strict=False):
                parts[use].append(part)
    if scenes and "track" in uses:
        progress("Following the scenes", steps - 1, steps)
        owners = [named.find(name) for name in scenes.names]
        parts["track"].append(scene_examples(embedders[uses.index("track")], scenes, owners))
    del embedders
    release_freed_memory()
    progress("Fitting the heads", steps - 1, steps)
    examples = {}
    for use in uses:
        new = Examples.joined(parts.pop(use))
        old = with_suspects_aside(
            model.examples[use], new, len(model.labels), len(named.labels), use
        )
        examples[use] = merged(
            old,
            new,
            class_room(use, len(named.labels)),
            np.random.default_rng(zlib.crc32(new.tags.tobytes())),
        )
    extractor = model.extractor
    del model, old
    return refitted(replace(named, extractor=extractor, examples=examples))


def _rehearsed(embedder: Embedder, takes: Sequence[Take], owner: int, classes: int) -> Examples:
    # Seeded by the audio, so that a class's examples are the same whenever it is taught.
    rng = np.random.default_rng([take.id for take in takes])
    background = owner == BACKGROUND
    room = BACKGROUND_ROOM if background else class_room(embedder.use, classes)
    moments = embedder.rehearse(takes, rng, background=background, room=room)
    return embedder.examples(moments, owner, rng)


def _check_background(takes: Sequence[Take], model: Model, taught: Sequence[str]) -> None:
    tags = next(iter(model.examples.values())).tags
    left = set(tags["owner"][~np.isin(tags["take"], [take.id for take in takes])].tolist())
    left |= {model.find(label) for label in taught}
    if emptied := [label for index, label in enumerate(model.labels) if index not in left]:
        raise EdgeclError(
            f"That background is every example of {emptied[0]!r}, so nothing was changed.\n"
            "To ignore that sound, remove it with `edgecl forget` first."
        )


def _with_labels(model: Model, labels: Sequence[str], task: str | None) -> Model:
    """Return the model's labels and tasks as they will be, without its examples."""
    new = tuple(label for label in labels if model.find(label) is None)
    if len(model.labels) + len(new) > MAX_CLASSES:
        raise EdgeclError(
            f"That would make {len(model.labels) + len(new)} sounds, but a model holds at most "
            f"{MAX_CLASSES}.\nForget some, or start another model with --model."
        )
    named = replace(model, labels=model.labels + new, examples={}, heads={})
    names = {label_key(name): name for name in model.tasks}
    if task is None:
        members, task = (
            new,
            next(f"task-{n}" for n in count(len(names) + 1) if f"task-{n}" not in names),
        )
    else:
        members, task = (
            tuple(named.labels[named.index(label)] for label in labels),
            clean_label(task),
        )
    task = names.get(label_key(task), task)
    members = tuple(dict.fromkeys(model.tasks.get(task, ()) + members))
    return replace(named, tasks=model.tasks | {task: members}) if members else named


def _adapted(model: Model, takes: Sequence[Take], *, plasticity: bool) -> Model:
    rng, clips = (
        np.random.default_rng([take.id for take in takes]),
        [take.samples for take in takes],
    )
    extractor = hebbian_pass(model.extractor, clips, rng, plasticity=plasticity)
    probes = procedural_probes(ADAPT_PROBES if model.labels else FIRST_PROBES)
    probes += clips if model.labels else []
    examples = {
        use: carry_over(stored, Embedder(model.extractor, use), Embedder(extractor, use), probes)
        for use, stored in model.examples.items()
    }
    return replace(model, extractor=extractor, examples=examples)


@cache
def _random_seed(uses: tuple[Use, ...]) -> Model:
    plan = SeedPlan()
    sounds = tuple(number * (use in uses) for use, number in zip(USES, plan.sounds, strict=True))
    return build_seed(Settings(), replace(plan, sounds=sounds), hebbian=False)
