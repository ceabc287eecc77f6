"""Each use must see the same embedding when it is taught and when it runs."""

import numpy as np
import pytest

from edgecl.audio.blocks import as_ticks
from edgecl.model.file import read_model
from edgecl.runtime.classifier import Classifier
from edgecl.runtime.engines import MonoEngine, SpatialEngine
from edgecl.spatial.ambisonic import Ambisonic
from edgecl.spatial.mounting import Mounting
from edgecl.teaching.embedder import Embedder
from edgecl.teaching.rehearsal import hear_streams
from edgecl.teaching.scenes import hear_tracks
from tests.rigs.household import hissing, placed, sequence

ROUNDING = 0.03  # of a score, by the head's 8-bit input


@pytest.fixture(scope="module")
def known(taught_model):
    return read_model(taught_model)


def head_scores(model, use, statistics):
    """Apply the head to what teaching would store, in NumPy."""
    head, embeddings = model.heads[use], Embedder(model.extractor, use).embed(statistics)
    landmarks = head.landmarks / np.linalg.norm(head.landmarks.astype(float), axis=1, keepdims=True)
    logits = np.exp(head.sharpness * embeddings @ landmarks.T) @ head.weights + head.biases
    return 1 / (1 + np.exp(-logits))


def reported(engine, ticks):
    """Return the score of each start, by the tick at which it was decided."""
    steps = enumerate(map(engine.tick, ticks))
    return {(n, x.label): x.score for n, step in steps for x in step.events if x.type == "start"}


def test_clips(known):
    clip = sequence("doorbell", "bark")
    taught = head_scores(known, "clip", Embedder(known.extractor, "clip").run_clip(clip[None]))
    np.testing.assert_allclose(Classifier(known).scores(clip), taught[0], atol=ROUNDING)


def test_streams_though_teaching_runs_several_side_by_side(known):
    streams = [as_ticks(sequence(*names)) for names in (["alarm"], ["bark", "doorbell"])]
    run, wanted = (
        Embedder(known.extractor, "stream").run_stream,
        [np.full(len(x), n == 1) for n, x in enumerate(streams)],
    )
    taught = head_scores(known, "stream", [x for _, _, x in hear_streams(run, streams, wanted)])
    starts = reported(MonoEngine(known), streams[1][..., None])
    assert len(starts) == 2
    for (tick, label), score in starts.items():
        assert score == pytest.approx(taught[tick, known.index(label)], abs=ROUNDING)


def test_tracks(known):
    ticks = as_ticks(hissing(placed("bark", 70) + placed("doorbell", -100)))
    heard = list(hear_tracks(Embedder(known.extractor, "track").run_stream, ticks))
    when, taught = (
        np.array([x[0] for x in heard]),
        head_scores(known, "track", [x[2] for x in heard]),
    )
    starts = reported(SpatialEngine(known, Ambisonic(), mounting=Mounting()), ticks)
    assert len(starts) == 2
    for (tick, label), score in starts.items():
        assert score == pytest.approx(taught[when == tick, known.index(label)].max(), abs=ROUNDING)
