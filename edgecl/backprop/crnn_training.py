"""One stage of class-incremental training (Pandey et al., section II)."""

import copy
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from edgecl.arrays import FloatArray
from edgecl.backprop.crnn import Crnn
from edgecl.backprop.crnn_recipe import Recipe
from edgecl.backprop.crnn_scenes import SceneSet
from edgecl.datasets.dcase import Labels, read_labels
from edgecl.errors import EdgeclError
from edgecl.evaluation.metrics.seld import Scores, score_classes, tally
from edgecl.outputs.output import replacing
from edgecl.runtime.crnn import ACTIVE_LENGTH, WINDOW_TICKS
from edgecl.spatial.directions import normalize

LEARNING_RATE = 1e-3
INFERENCE_BATCH = 12  # a minute of audio


@dataclass(frozen=True)
class Stage:
    """What a stage learns. `new` maps each added name to its index in the label files."""

    train: SceneSet
    validation: SceneSet
    new: dict[str, int]
    previous: Crnn | None = None


def stage_loss(outputs: Tensor, targets: Tensor, old: int, recipe: Recipe) -> Tensor:
    """Return equation 1. Both tensors have shape (batch, ticks, classes, 3).

    The first `old` targets are the previous stage's outputs when distilling, and else zero.
    """
    if recipe.method in ("joint", "ft"):
        return functional.mse_loss(outputs, targets)
    learning = functional.mse_loss(outputs[:, :, old:], targets[:, :, old:])
    student, teacher = outputs[:, :, :old].flatten(2), targets[:, :, :old].flatten(2)
    if recipe.method == "cil-kld":
        # The paper does not say how vectors become distributions: here, a softmax in each frame.
        student, teacher = student.log_softmax(dim=-1), teacher.log_softmax(dim=-1)
        keeping = (teacher.exp() * (teacher - student)).sum(dim=-1).mean()
    else:
        keeping = functional.mse_loss(student, teacher)
    return (1 - recipe.weight) * learning + recipe.weight * keeping


def train_stage(
    stage: Stage, recipe: Recipe, folder: Path, progress: Callable[[str], None]
) -> Crnn:
    """Return the network of the epoch that did best on the new classes of the validation scenes.

    The state is saved in `folder` after every epoch, and the same call carries on from there.
    """
    started = time.process_time()
    torch.manual_seed(recipe.seed)
    previous, names = stage.previous, list(stage.new)
    network = previous.grown(names) if previous else Crnn(names)
    optimizer = torch.optim.Adam(network.parameters(), LEARNING_RATE, fused=True)
    checkpoint, job = folder / "checkpoint.pt", describe_job(stage, recipe)
    state: dict[str, Any] = {"job": job, "epoch": 0, "cpu_s": 0.0, "rank": (np.inf, np.inf)}
    folder.mkdir(parents=True, exist_ok=True)
    if checkpoint.exists():
        state = _resumed(checkpoint, job, recipe.epochs)
        progress(f"Resuming after epoch {state['epoch']}")
        network.load_state_dict(state["network"])
        optimizer.load_state_dict(state["optimizer"])
    elif previous is None:
        network.mean, network.deviation = stage.train.moments()
    targets = _write_targets(stage, recipe, folder / "targets.f32")
    started -= state["cpu_s"]

    for epoch in range(state["epoch"] + 1, recipe.epochs + 1):
        torch.manual_seed(recipe.seed * 2**20 + epoch)
        network.train()
        total = 0.0
        for batch in torch.randperm(len(stage.train)).split(recipe.batch_size):  # type: ignore[no-untyped-call,unused-ignore]
            outputs = _run(network, stage.train.features(batch.tolist()))
            wanted = torch.from_numpy(np.array(targets[batch.tolist()]))
            loss = stage_loss(outputs, wanted, len(network.labels) - len(names), recipe)
            optimizer.zero_grad()
            loss.backward()  # type: ignore[no-untyped-call,unused-ignore]
            optimizer.step()
            total += loss.item() * len(batch) / len(stage.train)
        scores, error = _validate(network, stage)
        # The DCASE challenge's own measure; the squared error decides while nothing is detected.
        rank = (scores.er + (1 - scores.f) + scores.le / 180 + (1 - scores.lr), error)
        if rank < state["rank"]:
            state |= {"rank": rank, "best": copy.deepcopy(network.state_dict()), "chosen": epoch}
        state |= {"network": network.state_dict(), "optimizer": optimizer.state_dict()}
        state |= {"epoch": epoch, "cpu_s": time.process_time() - started}
        with replacing(checkpoint) as partial, partial.open("wb") as file:
            torch.save(state, file)
        progress(
            f"Epoch {epoch}/{recipe.epochs}: loss {total:.4f}; validation ER {scores.er:.2f}, "
            f"F {100 * scores.f:.1f}, LE {scores.le:.1f}, LR {100 * scores.lr:.1f}"
        )

    network.load_state_dict(state["best"])
    cost = {"chosen_epoch": state["chosen"], "cpu_s": round(state["cpu_s"], 1)}
    network.stages.append({"labels": names, **asdict(recipe), **cost})
    return network.eval()


def predict(network: Crnn, scenes: SceneSet) -> Iterator[Labels]:
    """Yield each scene's detections, made in separate five-second windows as in the paper."""
    for scene, ticks in enumerate(scenes.ticks):
        yield _detections(_vectors(network, scenes, scene), ticks, range(len(network.labels)))


def _run(network: Crnn, features: Tensor) -> Tensor:
    # Where the processor has no bfloat16 instructions, emulating them is slower than float32.
    with torch.autocast("cpu", torch.bfloat16, enabled=torch.cpu._is_avx512_bf16_supported()):
        return network(features)


@torch.no_grad()
def _vectors(network: Crnn, scenes: SceneSet, scene: int) -> FloatArray:
    network.eval()
    sequences = scenes.sequences(scene)
    batches = (sequences[i:][:INFERENCE_BATCH] for i in range(0, len(sequences), INFERENCE_BATCH))
    return torch.cat([_run(network, scenes.features(batch)) for batch in batches]).numpy()


def _detections(vectors: FloatArray, ticks: int, classes: Sequence[int]) -> Labels:
    vectors = vectors.reshape(-1, len(classes), 3)[:ticks]
    frames, columns = np.nonzero(np.linalg.norm(vectors, axis=-1) > ACTIVE_LENGTH)
    directions = normalize(vectors[frames, columns])
    return Labels(frames, np.array(classes)[columns], np.zeros_like(frames), directions)


def _validate(network: Crnn, stage: Stage) -> tuple[Scores, float]:
    """Score the new classes alone, since a later stage may have no labels for the old ones."""
    scenes, classes = stage.validation, list(stage.new.values())
    tallies, error = [], 0.0
    for index, scene in enumerate(scenes.scenes):
        vectors = _vectors(network, scenes, index)[:, :, -len(classes) :]
        error += float(np.square(vectors - scenes.vectors(index, classes)).sum())
        output = _detections(vectors, scenes.ticks[index], classes)
        tallies.append(tally(output, read_labels(scene.labels)))
    return score_classes(tallies, classes), error


def _write_targets(stage: Stage, recipe: Recipe, path: Path) -> FloatArray:
    """The teacher is frozen and nothing is augmented, so it need hear each sequence only once."""
    old = len(stage.previous.labels) if stage.previous else 0
    with path.open("wb") as file:
        for scene in range(len(stage.train.scenes)):
            vectors = stage.train.vectors(scene, list(stage.new.values()))
            vectors = np.pad(vectors, ((0, 0), (0, 0), (old, 0), (0, 0)))
            if stage.previous and recipe.weight:
                vectors[:, :, :old] = _vectors(stage.previous, stage.train, scene)
            file.write(vectors.tobytes())
    shape = (len(stage.train), WINDOW_TICKS, old + len(stage.new), 3)
    return np.memmap(path, np.float32, "r", shape=shape)


def describe_job(stage: Stage, recipe: Recipe) -> dict[str, Any]:
    """Return what must not change between an interruption and its resumption."""
    return {
        **{name: value for name, value in asdict(recipe).items() if name != "epochs"},
        "classes": list(stage.new.items()),
        "scenes": stage.train.fingerprint() + stage.validation.fingerprint(),
        "starting model": stage.previous and stage.previous.stages,
    }


def _resumed(checkpoint: Path, job: dict[str, Any], epochs: int) -> dict[str, Any]:
    advice = f"Repeat the first command, or delete {checkpoint} to start again."
    try:
        state = torch.load(checkpoint, weights_only=True)
    except Exception as error:  # a damaged archive fails in many ways
        raise EdgeclError(f"{checkpoint} is damaged. Delete it to start again.") from error
    if changed := [name for name, value in job.items() if state["job"].get(name) != value]:
        raise EdgeclError(f"The unfinished run had another {' and '.join(changed)}.\n{advice}")
    if state["epoch"] > epochs:
        raise EdgeclError(f"The unfinished run is already at epoch {state['epoch']}.\n{advice}")
    return state
