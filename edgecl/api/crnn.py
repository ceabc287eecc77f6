"""`train_crnn` and `export_crnn`: the network of Pandey et al. They need the `train` extra."""

import shutil
from collections.abc import Callable, Sequence
from pathlib import Path

from edgecl.backprop.crnn_recipe import BATCH_SIZE, DISTILLING, PAPER_EPOCHS, PAPER_WEIGHT, Recipe
from edgecl.datasets.dcase import (
    Scene,
    find_scenes,
    has_split,
    read_classes,
    read_labels,
    training_scenes,
)
from edgecl.datasets.labels import label_key
from edgecl.errors import EdgeclError, require_extra
from edgecl.outputs.output import write_whole, writing

HELD_OUT = 5  # with no validation split, one scene in this many stands in for it


def train_crnn(
    scenes: str | Path,
    *,
    classes: str | Path,
    out: str | Path,
    previous: str | Path | None = None,
    method: str | None = None,
    weight: float | None = None,
    epochs: int = PAPER_EPOCHS,
    batch_size: int = BATCH_SIZE,
    seed: int = 0,
    progress: Callable[[str], None] = lambda text: None,
) -> dict[str, object]:
    """Train on the listed classes, or add those that `previous` lacks. Return the stage's record.

    Rows whose class index is past the end of the list count as interference. Work in progress is
    kept in the folder `<out>.training`, and the same call resumes it.
    """
    method = method or ("joint" if previous is None else "cil-mse")
    if weight is None:
        weight = PAPER_WEIGHT if method in DISTILLING else 0.0
    recipe = Recipe(method, weight, epochs, batch_size, seed)
    if previous is None and method != "joint":
        raise EdgeclError(f"{method} adds classes to a trained CRNN. Name that one with --from.")
    if previous is not None and method == "joint":
        raise EdgeclError("joint trains every class from scratch. Leave out --from or --method.")
    out = Path(out)
    if out.suffix.lower() == ".onnx":
        raise EdgeclError(
            f"{out} would not be ONNX. Train to a name such as crnn.safetensors, "
            "then run `edgecl crnn export`."
        )
    with writing(out):
        if out.exists():
            raise EdgeclError(f"{out} exists. Give --out a new name, or delete that file first.")
    names = read_classes(classes)
    train, validation = _splits(Path(scenes), progress)

    require_extra("train", "torch", purpose="Training a CRNN")
    from edgecl.backprop.crnn import load_crnn
    from edgecl.backprop.crnn_scenes import SceneSet
    from edgecl.backprop.crnn_training import Stage, train_stage

    old = None if previous is None else load_crnn(Path(previous))
    known = set(map(label_key, old.labels if old else ()))
    new = {name: index for index, name in enumerate(names) if label_key(name) not in known}
    if not new:
        raise EdgeclError(f"{previous} knows every class in {classes}. List the new ones too.")
    _check_examples(new, train, validation, progress)
    work = out.with_name(f"{out.name}.training")
    with writing(work):
        sets = (SceneSet(split, work / "features", progress) for split in (train, validation))
        network = train_stage(Stage(next(sets), next(sets), new, old), recipe, work, progress)
        network.save(out)
        shutil.rmtree(work)
    return network.stages[-1]


def export_crnn(out: str | Path, *, model: str | Path) -> list[str]:
    """Write a trained CRNN, its front end and its labels as one ONNX file. Return the labels."""
    out = Path(out)
    if out.suffix.lower() != ".onnx":
        raise EdgeclError(
            f"{out} does not end in .onnx. Run: edgecl crnn export OUT.onnx --model TRAINED"
        )
    require_extra("train", "torch", purpose="Exporting a CRNN")
    from edgecl.backprop.crnn import load_crnn
    from edgecl.backprop.crnn_graph import crnn_graph

    network = load_crnn(Path(model))
    write_whole(out, crnn_graph(network))
    return network.labels


def _splits(root: Path, progress: Callable[[str], None]) -> tuple[list[Scene], list[Scene]]:
    """Return the training and validation scenes. A test split is never among them."""
    train = training_scenes(root)
    if has_split(root, "val"):
        return train, find_scenes(root, "val")
    if len(train) < 2:
        raise EdgeclError(
            f"{root} holds one scene, but another is needed to choose the best epoch. Add more."
        )
    held = train[1::HELD_OUT]
    progress(f"With no val split, {len(held)} of the {len(train)} scenes are kept for validation")
    return [scene for index, scene in enumerate(train) if index % HELD_OUT != 1], held


def _check_examples(
    new: dict[str, int],
    train: Sequence[Scene],
    validation: Sequence[Scene],
    progress: Callable[[str], None],
) -> None:
    """Read every label file before the slow work starts."""
    taught, checked = (
        {index for scene in split for index in read_labels(scene.labels).classes.tolist()}
        for split in (train, validation)
    )
    if missing := [f"{name!r} ({index})" for name, index in new.items() if index not in taught]:
        raise EdgeclError(
            f"No training scene is labelled with the class {', '.join(missing)}.\n"
            "The class list must give the names in the order of the label files' indices, from 0."
        )
    if checked.isdisjoint(new.values()):
        raise EdgeclError(
            "No validation scene holds any class that is to be learned, so the best epoch cannot "
            "be chosen. Put such a scene in the val split."
        )
    progress(f"Learning {len(new)} classes from {len(train)} scenes")
