"""Building the model that knows nothing yet, from procedural sounds alone."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.audio.blocks import as_ticks
from edgecl.audio.clock import SAMPLE_RATE, TICK_SAMPLES
from edgecl.hebbian.plasticity import train_layer
from edgecl.hebbian.softhebb import Rule
from edgecl.hebbian.statistics import KernelHistory
from edgecl.model.examples import PROCEDURAL
from edgecl.model.extractor import Extractor, Layer
from edgecl.model.model import Model
from edgecl.model.settings import USES, Settings
from edgecl.runtime.network import build_network
from edgecl.runtime.runners import Runner
from edgecl.teaching.embedder import STREAM, TRACK, Embedder
from edgecl.teaching.kernels import layer_patches, whitened_batches, with_layer
from edgecl.teaching.procedural import Rng, filtered, log_uniform, periodic, procedural_sound
from edgecl.teaching.projection import fit_projection
from edgecl.teaching.recordings import Take, activity, band_powers, make_take
from edgecl.teaching.rehearsal import FRONT, Moment, clip_moments, steady_moments, stream_moments
from edgecl.teaching.rooms import Room
from edgecl.teaching.scenes import track_moments
from edgecl.teaching.variations import perhaps_late, shifted

SEED_RULE = Rule(sharpness=4.0, rate=0.1, power=0.5)
STARTING_NORM = 3.0
EPOCHS = 8
KERNEL_CLIPS = 400
STEADY_EVERY = 8  # one in this many negatives is a room with nothing happening in it
PLAYINGS = 4  # of each sound, in other rooms and at other speeds


@dataclass(frozen=True)
class SeedPlan:
    """Sizes, for clips, streams and tracks in turn."""

    sounds: tuple[int, ...] = (3000, 2000, 1440)
    dimensions: tuple[int, ...] = (1280, 384, 512)
    knees: tuple[int, ...] = (400, 250, 15)  # see `fit_projection`
    negatives: tuple[int, ...] = (400, 2000, 1500)


def procedural_take(rng: Rng, *, longest_s: float = 5.0) -> Take:
    samples = procedural_sound(rng, min(rng.uniform(0.1, 1.6), 1) * longest_s)
    return make_take(samples, activity(band_powers(as_ticks(samples))))


def steady_take(rng: Rng) -> Take:
    """Return five seconds of digital silence, hiss or mains hum."""
    count, kind = 5 * SAMPLE_RATE, rng.random()
    slope = rng.uniform(0, 1)
    samples = filtered(rng.standard_normal(count), lambda hertz: np.maximum(hertz, 20) ** -slope)
    if kind < 0.3:
        samples = Room.random(rng).noise(rng, 1, count)[0]
    elif kind < 0.6:
        hum = periodic(
            rng, np.full(count, rng.choice([50, 60, 100, 120])), slope=rng.uniform(0.5, 4)
        )
        samples = hum + log_uniform(rng, 1e-4, 0.3) * samples / samples.std()
    samples = (samples * (kind < 0.93)).astype(np.float32)
    return make_take(samples, np.ones(len(as_ticks(samples)), bool))


def as_recorded(rng: Rng, take: Take) -> Take:
    """Return a dry take as a clip might hold it: often in a room, with noise, or with silence."""
    room, samples = Room.random(rng), take.samples
    if rng.random() < 0.6:
        samples = room.play(rng, take, FRONT, 1)[0][0]
    noise = room.noise(rng, 1, len(samples))[0] * samples.std() * 10 ** (-rng.uniform(10, 60) / 20)
    padding = (
        max(len(as_ticks(samples)), 50) * TICK_SAMPLES - len(samples) if rng.random() < 0.6 else 0
    )
    return replace(take, samples=np.pad(samples + noise, (0, padding)).astype(np.float32))


def procedural_probes(count: int) -> list[FloatArray]:
    """Return the same varied clips every time."""
    rng = np.random.default_rng(1)
    return [as_recorded(rng, procedural_take(rng, longest_s=3)).samples for _ in range(count)]


def build_seed(settings: Settings, plan: SeedPlan, *, hebbian: bool = True) -> Model:
    """Learn kernels, projections and negatives. Without `hebbian`, the kernels stay random."""
    rng = np.random.default_rng(0)
    clips = [
        as_recorded(rng, procedural_take(rng)).samples
        for _ in range(min(KERNEL_CLIPS, plan.sounds[0]))
    ]
    extractor, examples = _learn_layers(settings, clips, rng, hebbian=hebbian), {}
    for use, sounds, dimensions, knee, negatives in zip(
        USES, plan.sounds, plan.dimensions, plan.knees, plan.negatives, strict=True
    ):
        if not sounds:
            continue
        moments = list(_procedural_moments(Embedder(extractor, use), sounds, rng))
        projection = fit_projection(
            np.array([moment.statistics for moment in moments]),
            np.array([x.take.id if x.positive else x.rendition for x in moments]),
            dimensions=dimensions,
            knee=knee,
        )
        extractor = replace(extractor, projections=extractor.projections | {use: projection})
        kept = [moments[index] for index in rng.permutation(len(moments))[:negatives]]
        examples[use] = Embedder(extractor, use).examples(kept, PROCEDURAL, rng)
    return Model(extractor, examples)


def _procedural_moments(embedder: Embedder, sounds: int, rng: Rng) -> Iterator[Moment]:
    """Play each sound several times, so that what varies within one can be measured."""
    for _ in range(0, sounds, batch := min(sounds, 48)):
        takes = [procedural_take(rng) for _ in range(batch)]
        for _ in range(PLAYINGS):
            shuffled = [takes[index] for index in rng.permutation(batch)]
            for moment in _played(embedder, shuffled, rng):
                yield replace(moment, take=replace(moment.take, samples=np.zeros(0)))


def _played(embedder: Embedder, takes: Sequence[Take], rng: Rng) -> Iterable[Moment]:
    (octaves,) = (STREAM if embedder.use == "stream" else TRACK).octaves
    takes = [shifted(take, rng.normal(0, octaves)) for take in takes]
    if embedder.use == "track":
        return track_moments(embedder.run_stream, takes, rng, moments=5)
    takes = [perhaps_late(rng, take) for take in takes]
    steady = [steady_take(rng) for _ in range(len(takes) // STEADY_EVERY)]
    if embedder.use == "clip":
        recorded = [as_recorded(rng, take) for take in takes] + steady
        return clip_moments(embedder.run_clip, recorded, rng, speeds=[1])
    return chain(
        stream_moments(embedder.run_stream, takes, rng, moments=3),
        steady_moments(embedder.run_stream, steady, rng, moments=3),
    )


def _learn_layers(
    settings: Settings, clips: Sequence[FloatArray], rng: Rng, *, hebbian: bool
) -> Extractor:
    extractor = Extractor(
        settings,
        tuple(_random_layers(settings, branch, rng) for branch in range(len(settings.branches))),
        {},
    )
    for branch, shape in enumerate(settings.branches):
        for depth, size in enumerate(shape.layers):
            patches, layer = (
                layer_patches(extractor, clips, branch, depth, rng),
                extractor.branches[branch][depth],
            )
            variances, axes = np.linalg.eigh(np.cov(patches, rowvar=False))
            softened = variances + size.softening * variances.mean()
            whitening = (axes / np.sqrt(softened * (variances / softened).mean())) @ axes.T
            layer = replace(
                layer, centre=patches.mean(axis=0), whitening=whitening.astype(np.float16)
            )
            if hebbian:
                batches = chain.from_iterable([list(whitened_batches(patches, layer))] * EPOCHS)
                kernels, _ = train_layer(
                    layer.kernels, batches, SEED_RULE, layer.history, plasticity=False
                )
                layer = replace(layer, kernels=kernels)
            extractor = with_layer(extractor, branch, depth, layer)
    return _with_ceilings(extractor, clips)


def _random_layers(settings: Settings, branch: int, rng: Rng) -> tuple[Layer, ...]:
    layers, channels = [], 1
    for size in settings.branches[branch].layers:
        inputs, channels = channels * size.frames * size.bands, size.kernels
        kernels = rng.standard_normal((size.kernels, inputs), np.float32)
        kernels *= STARTING_NORM / np.linalg.norm(kernels, axis=1, keepdims=True)
        centre, whitening = np.zeros(inputs, np.float32), np.eye(inputs, dtype=np.float32)
        layers.append(
            Layer(
                kernels,
                centre,
                whitening,
                np.ones(2, np.float32),
                KernelHistory.empty(size.kernels),
            )
        )
    return tuple(layers)


def _with_ceilings(extractor: Extractor, clips: Sequence[FloatArray]) -> Extractor:
    """Measure the range of every layer's input and output, for 8-bit layers."""
    for branch, layers in enumerate(extractor.branches):
        network = build_network(extractor, "clip")
        for depth, maps in enumerate(network.maps[branch]):
            network.graph.output(f"maps_{depth}", maps, ["channels", "frames", "bands"])
        run = Runner(network.graph)
        tops = np.max(
            [[maps.max() for maps in run.all_outputs(clip[None])] for clip in clips], axis=0
        )
        for depth, layer in enumerate(layers):
            extractor = with_layer(
                extractor, branch, depth, replace(layer, ceilings=tops[depth : depth + 2])
            )
    return extractor
