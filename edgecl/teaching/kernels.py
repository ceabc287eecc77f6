"""Hebbian learning in a model's own layers."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.hebbian.plasticity import train_layer
from edgecl.hebbian.softhebb import Rule
from edgecl.model.extractor import Extractor, Layer
from edgecl.runtime.network import build_network
from edgecl.runtime.runners import Runner
from edgecl.teaching.procedural import Rng

BATCH = 1024
MOST_PATCHES = 32 * BATCH  # for each layer; more would cost a Pi its memory
# The seed's kernels have a norm of 1, where SoftHebb's own rate is zero: hence the floor. At six
# times this rate, `--adapt` cost ESC-50 three points, because old embeddings could not keep up.
USER_RULE = Rule(sharpness=4.0, rate=0.008, power=0.5, floor=0.2)


def layer_patches(
    extractor: Extractor,
    clips: Sequence[FloatArray],
    branch: int,
    depth: int,
    rng: Rng,
    *,
    most: int = MOST_PATCHES,
) -> FloatArray:
    """Return up to `most` different inputs of one layer, in random order, shape (n, inputs)."""
    network = build_network(extractor, "clip")
    network.graph.output("maps", network.maps[branch][depth], ["channels", "frames", "bands"])
    run, shape = Runner(network.graph), extractor.settings.branches[branch].layers[depth]
    parts = []
    for clip in clips:
        maps = np.pad(run(clip[None])[0], ((0, 0), (shape.frames - 1, 0), (0, 0)))
        windows = np.lib.stride_tricks.sliding_window_view(
            maps, (shape.frames, shape.bands), (1, 2)
        )
        places = windows.shape[1] * windows.shape[2]
        chosen = rng.choice(places, min(places, -(-most // len(clips))), replace=False)
        frames, bands = np.divmod(chosen, windows.shape[2])
        parts.append(windows[:, frames, bands].transpose(1, 0, 2, 3).reshape(len(chosen), -1))
    patches = np.concatenate(parts)
    parts.clear()
    return patches[rng.permutation(len(patches))[:most]]


def whitened_batches(patches: FloatArray, layer: Layer) -> Iterator[FloatArray]:
    """Yield whole batches only: one too small to average would move kernels as far as any."""
    whitening = layer.whitening.astype(np.float32)
    for start in range(0, len(patches) - BATCH + 1, BATCH):
        yield (patches[start : start + BATCH] - layer.centre) @ whitening


def with_layer(extractor: Extractor, branch: int, depth: int, layer: Layer) -> Extractor:
    branches = [list(layers) for layers in extractor.branches]
    branches[branch][depth] = layer
    return replace(extractor, branches=tuple(map(tuple, branches)))


def hebbian_pass(
    extractor: Extractor, clips: Sequence[FloatArray], rng: Rng, *, plasticity: bool
) -> Extractor:
    """Let each layer in turn learn from the clips, seeing no patch twice."""
    for branch, layers in enumerate(extractor.branches):
        for depth, layer in enumerate(layers):
            batches = whitened_batches(layer_patches(extractor, clips, branch, depth, rng), layer)
            kernels, history = train_layer(
                layer.kernels, batches, USER_RULE, layer.history, plasticity=plasticity
            )
            extractor = with_layer(
                extractor, branch, depth, replace(layer, kernels=kernels, history=history)
            )
    return extractor
