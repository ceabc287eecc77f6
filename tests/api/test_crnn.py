"""Trains real networks on a few seconds of easy scenes, then exports and streams them."""

import subprocess
import sys

import numpy as np
import pytest
import soundfile
import torch
from typer.testing import CliRunner

from edgecl.api.crnn import export_crnn, train_crnn
from edgecl.backprop.crnn import load_crnn
from edgecl.backprop.crnn_graph import front_end_graph
from edgecl.backprop.crnn_scenes import SceneSet
from edgecl.backprop.crnn_training import predict
from edgecl.cli.crnn import app
from edgecl.datasets.dcase import Labels, find_scenes, read_labels
from edgecl.errors import EdgeclError
from edgecl.evaluation.metrics.seld import score, score_classes, tally
from edgecl.runtime.crnn import CrnnEngine
from tests.rigs.dcase_scenes import AZIMUTHS, CLASSES, scene, write_scenes


@pytest.fixture(scope="module", autouse=True)
def one_thread():
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return write_scenes(tmp_path_factory.mktemp("scenes"), train=8, val=1, test=2)


def train(root, name, classes="classes.txt", **options):
    options = {"epochs": 4, "batch_size": 1} | options
    train_crnn(root, classes=root / classes, out=root / name, **options)
    return root / name


@pytest.fixture(scope="module")
def first(root):
    return train(root, "first", "first.txt")


@pytest.fixture(scope="module")
def second(root, first):
    return train(root, "second", previous=first)


@pytest.fixture(scope="module")
def exported(root, second):
    words = ["export", str(root / "crnn.onnx"), "--model", str(second)]
    assert CliRunner().invoke(app, words).exit_code == 0
    return root / "crnn.onnx"


def old_and_new_f(root, model):
    scenes = SceneSet(find_scenes(root, "test"), root / "cache", print)
    references = [read_labels(scene.labels) for scene in scenes.scenes]
    tallies = list(map(tally, predict(load_crnn(model), scenes), references, strict=True))
    return [score_classes(tallies, classes).f for classes in ([0, 1], [2])]


def test_distillation_keeps_what_fine_tuning_forgets(root, first, second):
    assert min(old_and_new_f(root, second)) > 0.75
    old, new = old_and_new_f(root, train(root, "tuned", previous=first, method="ft"))
    assert old < 0.2
    assert new > 0.75


def test_stages_match_classes_by_name(root, tmp_path):
    (tmp_path / "one.txt").write_text("rumble")
    (tmp_path / "two.txt").write_text("Rumble\nhiss")
    model = None
    for index, classes in enumerate([tmp_path / "one.txt", tmp_path / "two.txt", "classes.txt"]):
        model = train(root, f"chain{index}", classes, previous=model, epochs=1, batch_size=8)
    assert [stage["labels"] for stage in load_crnn(model).stages] == [[name] for name in CLASSES]


def test_an_interrupted_run_resumes_to_the_same_weights(root, first):
    def interrupt(text):
        if text.startswith("Epoch 2"):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        train(root, "resumed", "first.txt", progress=interrupt)
    with pytest.raises(EdgeclError, match="another seed"):
        train(root, "resumed", "first.txt", seed=1)
    said = []
    resumed = load_crnn(train(root, "resumed", "first.txt", progress=said.append))
    assert [text[:7] for text in said if text.startswith("Epoch")] == ["Epoch 3", "Epoch 4"]
    torch.testing.assert_close(resumed.state_dict(), load_crnn(first).state_dict(), atol=0, rtol=0)
    assert not (root / "resumed.training").exists()


def test_short_scenes_at_another_rate_with_no_validation_split(tmp_path):
    root = write_scenes(tmp_path, ticks=63, train=2)
    path = find_scenes(root)[0].audio
    soundfile.write(path, soundfile.read(path)[0].repeat(2, axis=0)[:-1000], 48_000)
    assert SceneSet(find_scenes(root), root / "cache", print).ticks == [63, 63]
    words = ["train", root, "--classes", root / "classes.txt", "--out", root / "m", "--epochs", 1]
    result = CliRunner().invoke(app, list(map(str, words)))
    assert "1 of the 2 scenes are kept for validation" in result.stderr
    assert load_crnn(root / "m").labels == CLASSES


def test_mistakes_are_refused_before_training(root, first):
    (root / "more.txt").write_text("\n".join([*CLASSES, "bell"]))
    for options, message in [
        ({"name": "first"}, "exists"),
        ({"name": "m.onnx"}, "would not be ONNX"),
        ({"method": "ft"}, "--from"),
        ({"method": "joint", "previous": first}, "from scratch"),
        ({"method": "ewc"}, "no method"),
        ({"weight": 0.5}, "does not use"),
        ({"weight": 1.5, "previous": first}, "from 0 to 1"),
        ({"previous": first, "classes": "first.txt"}, "knows every class"),
        ({"previous": root / "classes.txt"}, "cannot be read as a trained CRNN"),
        ({"classes": "more.txt"}, r"'bell' \(3\)"),
    ]:
        with pytest.raises(EdgeclError, match=message):
            train(root, **{"name": "refused"} | options)
    with pytest.raises(EdgeclError, match=r"does not end in \.onnx"):
        export_crnn(first, model=first)


@pytest.mark.parametrize("ticks_per_run", [1, 3, 5])
def test_the_stream_finds_each_sound_at_most_half_a_second_late(exported, ticks_per_run):
    audio, rows = scene(np.random.default_rng(5), ticks=66)
    engine = CrnnEngine(exported, ticks_per_run=ticks_per_run)
    steps = [*map(engine.tick, audio.reshape(-1, 2400, 4)), engine.interrupt()]
    frames = [(step.time, frame) for step in steps for frame in step.frames]
    assert [frame.index for _, frame in frames] == list(range(66))
    assert max(time - frame.index / 10 for time, frame in frames) < 0.501
    said = [
        (frame.index, CLASSES.index(sound.label), 0, sound.azimuth, sound.elevation)
        for _, frame in frames
        for sound in frame.sounds
    ]
    assert score([tally(Labels.from_rows(said), Labels.from_rows(rows))]).f > 0.75
    ends = [event for step in steps for event in step.events if event.type == "end"]
    long = [event for event in ends if event.offset - event.onset > 0.6]
    assert [event.label for event in long] == [CLASSES[row[1]] for row in rows[::12]]
    assert all(abs(event.azimuth - AZIMUTHS[CLASSES.index(event.label)]) < 20 for event in long)


def test_streaming_imports_no_torch(exported):
    code = (
        "import sys, numpy; from edgecl.runtime.crnn import CrnnEngine; "
        "CrnnEngine(sys.argv[1]).tick(numpy.zeros((2400, 4))); assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code, exported], check=True)


def test_other_files_are_not_streamed(tmp_path):
    (tmp_path / "other.onnx").write_bytes(front_end_graph())
    (tmp_path / "cut.onnx").write_bytes(front_end_graph()[:999])
    for name, message in [("other", "not a CRNN"), ("cut", "damaged"), ("absent", "Cannot read")]:
        with pytest.raises(EdgeclError, match=message):
            CrnnEngine(tmp_path / f"{name}.onnx")
