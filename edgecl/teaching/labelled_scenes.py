"""Learning from ambisonic recordings whose sounds are labelled frame by frame."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from edgecl.arrays import BoolArray, FloatArray, IntArray
from edgecl.audio.blocks import TickBuffer
from edgecl.audio.files import AudioFile
from edgecl.audio.layouts import spatial_layout
from edgecl.audio.resample import Resampler
from edgecl.datasets.dcase import Labels, Scene, read_labels
from edgecl.model.examples import BACKGROUND, Examples
from edgecl.runtime.track_decisions import LINGER_TICKS
from edgecl.teaching.embedder import Embedder
from edgecl.teaching.memory import MOST_PER_CLASS, trimmed
from edgecl.teaching.procedural import Rng
from edgecl.teaching.recordings import MARGIN_TICKS, Take, band_powers, is_silent, make_take, spans
from edgecl.teaching.rehearsal import Moment
from edgecl.teaching.scenes import MATCH_COSINE, hear_tracks

CLEAR_COSINE = np.cos(
    np.radians(45)
)  # a track nearer than this to a class's sound may be that sound
CLEAR_TICKS = 15
KEPT_SHARE = 0.2  # of a track's moments
BATCH = 2000  # moments that are held before they are embedded


@dataclass(frozen=True)
class LabelledScenes:
    """`names` are in index order. Sounds with a higher index are background."""

    scenes: Sequence[Scene]
    names: Sequence[str]


def _ticks(scene: Scene) -> Iterator[FloatArray]:
    with AudioFile(scene.audio) as file:
        layout = spatial_layout(file.declared or "ambix", channels=file.channels, name=file.name)
        resampler, buffer = Resampler(file.rate, 4), TickBuffer()
        for block in file:
            yield from buffer.push(resampler.push(layout.apply(block)))


def _mask(frames: IntArray, length: int) -> BoolArray:
    return np.bincount(frames, minlength=length) > 0


def scene_takes(scene: Scene, classes: int) -> Iterator[tuple[int, float, Take]]:
    """Yield each labelled sound's class, the share of it that others overlap, and its W channel."""
    labels = read_labels(scene.labels)
    length = int(labels.frames.max(initial=0)) + 1 + MARGIN_TICKS
    excerpts = []
    for index in np.unique(labels.classes[labels.classes < classes]).tolist():
        own = labels.classes == index
        active, others = _mask(labels.frames[own], length), _mask(labels.frames[~own], length)
        excerpts += [(b, a, index, active[a:b], others[a:b].mean()) for a, b in spans(active)]
    excerpts.sort(key=lambda excerpt: excerpt[0], reverse=True)
    recording = zlib.crc32(scene.labels.read_bytes())
    recent: list[FloatArray] = []
    longest = max((len(excerpt[3]) for excerpt in excerpts), default=1)
    for tick, samples in enumerate(_ticks(scene)):
        recent = [*recent, samples[:, 0]][-longest:]
        while excerpts and excerpts[-1][0] - MARGIN_TICKS <= tick + 1:
            _, start, index, active, overlap = excerpts.pop()
            heard = np.array(recent[start - tick - 1 :])
            if active[: len(heard)].any() and not is_silent(band_powers(heard)):
                yield index, overlap, make_take(heard.ravel(), active[: len(heard)], recording)


def scene_examples(
    embedder: Embedder, lesson: LabelledScenes, owners: Sequence[int | None]
) -> Examples:
    """Track every scene, and label each track by the reference that it follows."""
    rng = np.random.default_rng(0)
    kept = embedder.examples([], BACKGROUND, rng)
    for scene in lesson.scenes:
        pending: dict[int, list[Moment]] = {}
        for count, (owner, moment) in enumerate(_moments(embedder, scene, owners, rng), 1):
            pending.setdefault(owner, []).append(moment)
            if count % BATCH == 0:
                kept = _added(kept, pending, embedder, rng)
        kept = _added(kept, pending, embedder, rng)
    return kept


def _added(
    kept: Examples, pending: dict[int, list[Moment]], embedder: Embedder, rng: Rng
) -> Examples:
    parts = [embedder.examples(pending.pop(owner), owner, rng) for owner in list(pending)]
    return trimmed(Examples.joined([kept, *parts]), MOST_PER_CLASS["track"])


def _moments(
    embedder: Embedder, scene: Scene, owners: Sequence[int | None], rng: Rng
) -> Iterator[tuple[int, Moment]]:
    labels, recording = read_labels(scene.labels), zlib.crc32(scene.labels.read_bytes())
    order = np.argsort(labels.frames, kind="stable")
    order = order[labels.classes[order] < len(owners)]
    labels = Labels(*(column[order] for column in vars(labels).values()))
    for tick, track, statistics in hear_tracks(embedder.run_stream, _ticks(scene)):
        if rng.random() > KEPT_SHARE:
            continue
        near = slice(*np.searchsorted(labels.frames, [tick - CLEAR_TICKS, tick + 1]))
        cosines = labels.directions[near] @ track.direction
        matched = (cosines > MATCH_COSINE) & (labels.frames[near] >= tick - LINGER_TICKS)
        if matched.any():
            owner = owners[labels.classes[near][np.where(matched, cosines, -1).argmax()]]
        else:
            owner = None if (cosines > CLEAR_COSINE).any() else BACKGROUND
        if owner is not None:
            identity = zlib.crc32(track.id.to_bytes(8), recording)
            take = Take(np.zeros(0), np.zeros(0, bool), recording, identity)
            yield owner, Moment(statistics.copy(), take, identity)
