"""The experiments of Pandey et al.: five ways to train the CRNN, and a sweep of λ."""

import shutil
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from edgecl.backprop.crnn import Crnn, load_crnn
from edgecl.backprop.crnn_recipe import DISTILLING, PAPER_WEIGHT, Recipe
from edgecl.backprop.crnn_scenes import SceneSet
from edgecl.backprop.crnn_training import Stage, describe_job, train_stage
from edgecl.datasets.dcase import find_scenes
from edgecl.datasets.fingerprint import fingerprint


def trained_networks(
    root: Path,
    folder: Path,
    *,
    classes: Sequence[str],
    old: int,
    epochs: int,
    added_epochs: int,
    weights: Sequence[float],
    progress: Callable[[str], None],
) -> Iterator[tuple[Recipe, Crnn]]:
    """Yield stage 0, then the paper's five systems, then the sweep. Finished runs are reused."""
    train, validation = (
        SceneSet(find_scenes(root, split), folder / "features", progress)
        for split in ("train", "val")
    )
    indexed = [(name, index) for index, name in enumerate(classes)]
    scratch = Recipe("joint", epochs=epochs)
    first = _trained(Stage(train, validation, dict(indexed[:old])), scratch, folder, progress)
    yield scratch, first
    yield scratch, _trained(Stage(train, validation, dict(indexed)), scratch, folder, progress)
    variants = [("ft", 0.0), ("indl", 0.0)]
    variants += [(method, weight) for weight in (PAPER_WEIGHT, *weights) for method in DISTILLING]
    second = Stage(train, validation, dict(indexed[old:]), first)
    for method, weight in dict.fromkeys(variants):
        recipe = Recipe(method, weight, added_epochs)
        yield recipe, _trained(second, recipe, folder, progress)


def _trained(stage: Stage, recipe: Recipe, folder: Path, progress: Callable[[str], None]) -> Crnn:
    job = fingerprint((describe_job(stage, recipe), recipe.epochs))
    work = folder / "models" / f"{recipe.method}-{job[:12]}"
    path = work.with_suffix(".safetensors")
    if not path.exists():
        progress(f"Training {len(stage.new)} classes: {recipe.method}, lambda {recipe.weight:g}")
        train_stage(stage, recipe, work, progress).save(path)
        shutil.rmtree(work)
    return load_crnn(path)
