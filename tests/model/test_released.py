"""Models saved by released versions must open whole and score as they did.

`saved/` has one for each format version, with narrow layers so that it is small, taught synthetic
sounds. `bark.flac` is the demo's synthetic bark. Never rebuild a model: add another when the
version rises.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import edgecl
from edgecl.audio.blocks import as_ticks
from edgecl.audio.files import read_mono
from edgecl.model.file import VERSION, read_model
from edgecl.runtime.classifier import Classifier
from edgecl.runtime.network import scores_graph
from edgecl.runtime.runners import StreamRunner
from tests.rigs.household import RATE, examples

SAVED = Path(__file__).with_name("saved")
VERSIONS = range(1, VERSION + 1)


def measured(path):
    model, audio = read_model(path), read_mono(SAVED / "bark.flac")
    scores = {"clip": Classifier(model).scores(audio)}
    for use in ("stream", "track"):
        run = StreamRunner(scores_graph(model.extractor, use, model.head(use)))
        scores[use] = list(map(run, as_ticks(audio)[:, None]))[-1][0]
    return scores


@pytest.mark.parametrize("version", VERSIONS)
def test_it_gives_the_scores_that_it_gave(version):
    scores = measured(SAVED / f"version-{version}.safetensors")
    for use, expected in json.loads((SAVED / f"version-{version}.json").read_text()).items():
        np.testing.assert_allclose(scores[use], expected, atol=0.02)


@pytest.mark.parametrize("version", VERSIONS)
def test_it_opens_whole_and_can_still_be_taught(version, tmp_path):
    model = shutil.copy(SAVED / f"version-{version}.safetensors", tmp_path)
    about = edgecl.info(model)
    assert about.tasks == {"home": ("doorbell", "bark"), "task-2": ("Türklopfer",)}
    assert ([x.examples for x in about.sounds], about.background_examples) == ([2, 2, 2], 1)
    edgecl.learn_task(examples("alarm", 2), label="alarm", model=model, rate=RATE)
    sounds = [SAVED / "bark.flac", examples("alarm")[2]]
    assert [x.label for x in edgecl.classify(sounds, model=model, rate=RATE)] == ["bark", "alarm"]
