"""Teaching a task, and saving the model."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from edgecl.api.info import ModelInfo, describe
from edgecl.api.sounds import Sound, Sounds, as_mono, each_sound, listed
from edgecl.datasets.dcase import (
    AUDIO_FOLDER,
    LABEL_FOLDER,
    is_scene_folder,
    read_classes,
    training_scenes,
)
from edgecl.datasets.labels import clean_label
from edgecl.datasets.recordings import find_labelled
from edgecl.errors import EdgeclError
from edgecl.model.model import Model
from edgecl.model.store import ModelStore
from edgecl.outputs.guide import Guide
from edgecl.teaching.labelled_scenes import LabelledScenes
from edgecl.teaching.learn import teach
from edgecl.teaching.recordings import Recording

NOTICEABLE_LOSS = 0.15  # of recall; held-out figures from a few examples wobble by less


@dataclass(frozen=True)
class Learned:
    """What one call of `learn_task` did."""

    labels: tuple[str, ...]  # the sounds that it taught
    weakened: tuple[str, ...]  # other sounds that are now recognised less well
    model: ModelInfo


def learn_task(
    source: Sounds | Mapping[str, Sounds] | None = None,
    *,
    label: str | None = None,
    mic: bool = False,
    background: Sounds | bool | None = None,
    model: str | Path | None = None,
    task: str | None = None,
    adapt: bool = False,
    rate: int | None = None,
    classes: str | Path | None = None,
    device: str | None = None,
    format: str | Path | None = None,
    seconds: float | None = None,
    examples: int | None = None,
    guide: Guide | None = None,
) -> Learned:
    """Learn new sounds, or more examples of known ones, and save the model.

    `source` is class folders, a table, labelled scenes, the recordings of one `label`, or a
    mapping from labels to recordings. Arrays need their `rate`. With `mic`, the microphone is
    recorded: as the sound `label`, or as sounds to ignore if `background` is True.
    """
    store, guide = ModelStore(model), guide or Guide()
    task = None if task is None else clean_label(task)
    if mic and (source is not None or (label is None) != (background is True)):
        raise EdgeclError(
            "--mic records one thing. Give either --label NAME or --background alone, and no files."
        )
    if not mic and (background is True or (device, seconds, examples) != (None, None, None)):
        raise EdgeclError(
            "--device, --seconds, --examples and --background with no path need --mic."
        )
    if not mic and label is not None and source is None:
        raise EdgeclError("--label needs recordings. Name some files, or add --mic.")
    if format is not None and not mic:
        raise EdgeclError("--format describes the microphone, so it needs --mic.")
    if background is True and examples is not None:
        raise EdgeclError("The background has no examples to count. Give --seconds instead.")
    if source is not None and not isinstance(source, Mapping):
        source = listed(source)  # an iterator could be read only once
    scenes = _scenes(source if label is None else None, classes)
    recordings = [] if scenes else list(_recordings(source, label, rate))
    if background is not None and not isinstance(background, bool):
        recordings = _with_background(recordings, source, listed(background), rate)
    if not (recordings or scenes or mic):
        raise EdgeclError(
            "There is nothing to learn. Give a folder, files with --label, --mic or --background."
        )
    if mic:
        from edgecl.api.record import record

        with store.locked():
            pass  # find out before recording that the model cannot be read, or saved there
        name = None if label is None else clean_label(label)
        recordings += record(
            name, guide, device=device, format=format, seconds=seconds, examples=examples
        )
    with store.locked():
        before = _recalls(store.read_if_any(examples=False))
        after = teach(
            store.read_if_any(),
            recordings,
            scenes=scenes,
            task=task,
            adapt=adapt,
            progress=guide.progress,
        )
        store.save(after)
        about = describe(after, store)
    names = [x.label for x in recordings if x.label] + list(scenes.names if scenes else ())
    taught = {after.find(name) for name in set(names)}
    labels = tuple(name for index, name in enumerate(after.labels) if index in taught)
    now = _recalls(after)
    weakened = [x for x in before if x not in labels and before[x] - now[x] > NOTICEABLE_LOSS]
    return Learned(labels, tuple(weakened), about)


def _recalls(model: Model | None) -> dict[str, float]:
    if model is None or not model.labels:
        return {}
    return dict(zip(model.labels, model.head("stream").recall.tolist(), strict=True))


def _recordings(
    source: Sounds | Mapping[str, Sounds] | None, label: str | None, rate: int | None
) -> Iterator[Recording]:
    if isinstance(source, Mapping):
        if label is not None:
            raise EdgeclError("The mapping has its own labels. Leave out `label`.")
        for name, sounds in source.items():
            yield from _labelled(clean_label(name), sounds, rate)
    elif source is not None:
        for sound in listed(source):
            if isinstance(sound, str | Path):
                yield from (Recording(x.label, x.path) for x in find_labelled(sound, label=label))
            elif label is None:
                raise EdgeclError("An array needs a name for its sound. Give `label`.")
            else:
                yield Recording(clean_label(label), as_mono(sound, rate))


def _labelled(label: str | None, sounds: Sounds, rate: int | None) -> list[Recording]:
    found = [
        Recording(label, x if isinstance(x, Path) else as_mono(x, rate)) for x in each_sound(sounds)
    ]
    if label is not None and not found:
        raise EdgeclError(f"There are no recordings of {label!r}. Give at least one.")
    return found


def _with_background(
    labelled: list[Recording],
    source: Sounds | Mapping[str, Sounds] | None,
    background: list[Sound],
    rate: int | None,
) -> list[Recording]:
    """Add the background. A file that both reach belongs to the one that names it more closely."""
    groups = source.values() if isinstance(source, Mapping) else [[] if source is None else source]
    taught = _paths(sound for group in groups for sound in listed(group))
    ignored, noise = _paths(background), _labelled(None, background, rate)

    def is_background(file: Path) -> bool:
        folder = next((x for x in file.parents if x in taught or x in ignored), None)
        by_folder = folder not in taught and not taught.isdisjoint(file.parents)
        return file in ignored or (by_folder and file not in taught)

    shared = _paths(x.samples for x in labelled) & _paths(x.samples for x in noise)
    return [
        x
        for x in labelled + noise
        if not (both := _paths([x.samples]) & shared) or is_background(*both) == (x.label is None)
    ]


def _paths(sounds: Iterable[Sound]) -> set[Path]:
    return {Path(sound).resolve() for sound in sounds if isinstance(sound, str | Path)}


def _scenes(
    source: Sounds | Mapping[str, Sounds] | None, classes: str | Path | None
) -> LabelledScenes | None:
    """Return the training scenes, if `source` is one folder in the DCASE layout."""
    given = [] if source is None or isinstance(source, Mapping) else listed(source)
    roots = [Path(x) for x in given if isinstance(x, str | Path) and is_scene_folder(x)]
    if not roots and classes is None:
        return None
    if len(given) != 1 or not roots:
        raise EdgeclError(
            f"Labelled scenes are taught alone, from one folder that holds {AUDIO_FOLDER} and "
            f"{LABEL_FOLDER}.\nFor anything else, leave out --classes."
        )
    root = roots[0]
    if classes is None and not (root / "classes.txt").exists():
        raise EdgeclError(
            f"{str(root)!r} holds labelled scenes.\n"
            "Add --classes FILE, with one name a line in index order."
        )
    return LabelledScenes(training_scenes(root), read_classes(classes or root / "classes.txt"))
