from dataclasses import replace

import numpy as np
import pytest

from edgecl.errors import EdgeclError
from edgecl.model.examples import BACKGROUND, NOBODY
from edgecl.model.file import SEED, read_model
from edgecl.model.model import MAX_CLASSES
from edgecl.runtime.classifier import Classifier
from edgecl.teaching.editing import forgotten
from edgecl.teaching.embedder import Embedder
from edgecl.teaching.kernels import USER_RULE
from edgecl.teaching.learn import teach
from edgecl.teaching.memory import MOST_PER_CLASS
from edgecl.teaching.recordings import Recording
from edgecl.teaching.ridge import unit_rows
from tests.rigs.household import examples

NAMES = ("doorbell", "bark", "alarm", "knock", "whistle")


def lesson(*names, count=3, seed=1):
    return [Recording(name, x) for name in names for x in examples(name, count, seed=seed)]


def clips_only(model, recordings, **options):
    return teach(model, recordings, uses=("clip",), **options)


def scores(model, names=NAMES):
    """Rows are new examples of `names`, and columns the model's classes in order of name."""
    classifier = Classifier(model)
    rows = np.array([classifier.scores(examples(name, 1, seed=9)[0]) for name in names])
    return rows[:, np.argsort(model.labels)]


def kernels(model):
    return np.concatenate(
        [x.kernels.ravel() for branch in model.extractor.branches for x in branch]
    )


@pytest.fixture(scope="module")
def first():
    return clips_only(None, lesson("doorbell", "bark"))


def test_only_the_first_task_and_adapting_move_the_kernels(first):
    assert not np.allclose(kernels(first), kernels(read_model(SEED)), atol=1e-3)
    assert np.array_equal(kernels(clips_only(first, lesson("alarm"))), kernels(first))
    assert not np.allclose(
        kernels(clips_only(first, lesson("alarm"), adapt=True)), kernels(first), atol=1e-3
    )


def test_one_short_recording_leaves_the_kernels_nearly_as_they_were():
    seed, after = (
        kernels(read_model(SEED)),
        kernels(clips_only(None, [Recording("x", examples("knock")[0][:7200])])),
    )
    assert np.linalg.norm(after - seed) < 0.05 * np.linalg.norm(seed)


@pytest.mark.parametrize("seed", range(3))
def test_the_order_of_later_tasks_changes_no_score(first, seed):
    model = first
    for name in np.random.default_rng(seed).permutation(NAMES[2:]).tolist():
        model = clips_only(model, lesson(name))
    np.testing.assert_allclose(
        scores(model), scores(clips_only(first, lesson(*NAMES[2:]))), atol=2e-3
    )


def test_forgetting_a_sound_is_as_if_it_was_never_taught(first):
    np.testing.assert_allclose(
        scores(forgotten(clips_only(first, lesson("alarm")), "alarm")), scores(first), atol=1e-4
    )


def test_adapting_carries_stored_embeddings_toward_what_the_audio_would_give(first, monkeypatch):
    monkeypatch.setattr("edgecl.teaching.kernels.USER_RULE", replace(USER_RULE, rate=0.05))
    adapted = clips_only(first, lesson("alarm", "knock", "whistle", count=8), adapt=True)
    embedder, take = Embedder(adapted.extractor, "clip"), examples("doorbell")[0]
    truth = embedder.embed([embedder.run_clip(take[None])[0]])[0]

    def error(model):
        stored = model.examples["clip"]
        return 1 - (unit_rows(stored.embeddings[stored.tags["owner"] == 0]) @ truth).max()

    assert error(adapted) < 0.7 * error(first)


def test_a_sound_that_was_background_can_be_learned_and_is_background_again_when_forgotten(first):
    ignoring = clips_only(first, [Recording(None, x) for x in examples("alarm", 6, seed=4)])
    model = clips_only(ignoring, lesson("alarm"))
    assert scores(model, ["alarm"])[0, 0] > 0.9
    tags = forgotten(model, "alarm").examples["clip"].tags
    assert (tags["aside"] == NOBODY).all()
    assert (tags["owner"] == BACKGROUND).any()


def test_a_wrong_example_given_as_background_leaves_its_class(first):
    wrong = examples("alarm", 1)[0]
    mistaken = clips_only(first, [Recording("bark", wrong)])
    corrected = clips_only(mistaken, [Recording(None, wrong)])
    assert scores(mistaken, ["alarm"])[0, 0] > 0.8
    assert scores(corrected, ["alarm"])[0, 0] < 0.2


def test_a_class_stops_growing(first):
    model = first
    for seed in range(10, 13):
        model = clips_only(model, lesson("bark", count=30, seed=seed))
    assert (model.examples["clip"].tags["owner"] == 1).sum() == MOST_PER_CLASS["clip"]
    assert scores(model, ["bark", "doorbell"]).argmax(axis=1).tolist() == [0, 1]


def test_too_many_classes_are_refused_before_any_is_read(first, tmp_path):
    recordings = [Recording(str(n), tmp_path / "missing.wav") for n in range(MAX_CLASSES)]
    with pytest.raises(EdgeclError, match=f"at most {MAX_CLASSES}"):
        clips_only(first, recordings)


def test_teaching_a_recording_again_moves_it_to_its_new_name(first):
    model = clips_only(
        clips_only(first, [Recording("bark", x) for x in examples("alarm")]), lesson("alarm")
    )
    np.testing.assert_allclose(scores(model), scores(clips_only(first, lesson("alarm"))), atol=0.02)


def test_all_the_examples_of_a_sound_are_refused_as_background(first):
    with pytest.raises(EdgeclError, match="every example of 'bark'"):
        clips_only(first, [Recording(None, x) for x in examples("bark")])
