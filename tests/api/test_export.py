import json

import numpy as np
import onnx
import pytest

import edgecl
from edgecl.runtime.session import open_session
from tests.rigs.command import run
from tests.rigs.household import RATE, sequence

NAMES = ("doorbell", "bark", "drill")


def exported(model, path, **options):
    edgecl.export(path, model=model, **options)
    onnx.checker.check_model(path, full_check=True)
    return opened(path)


def opened(path):
    session = open_session(path)
    about = session.get_modelmeta().custom_metadata_map
    assert about["sample_rate"] == str(RATE)
    return session, json.loads(about["labels"]), json.loads(about["thresholds"])


def streamed(session, audio):
    """Yield each tick's scores, as a program that has only the file would get them."""
    state = {x.name: np.zeros([1, *x.shape[1:]], np.float32) for x in session.get_inputs()[1:]}
    for tick in audio.reshape(-1, 1, RATE // 10):
        wanted = ["scores", *(f"next_{name}" for name in state)]
        scores, *following = session.run(wanted, {"audio": tick, **state})
        state = dict(zip(state, following, strict=True))
        yield scores[0]


def test_the_exported_file_agrees_with_classify(taught_model, tmp_path):
    run("export", tmp_path / "m.onnx", "--model", taught_model)
    onnx.checker.check_model(tmp_path / "m.onnx", full_check=True)
    session, labels, thresholds = opened(tmp_path / "m.onnx")
    clips = np.stack([sequence(name)[:55_555] for name in NAMES])
    (scores,) = session.run(["scores"], {"audio": clips})
    results = edgecl.classify(list(clips), model=taught_model, rate=RATE)
    assert [result.known for result in results] == [True, True, False]
    for row, result in zip(scores, results, strict=True):
        assert labels[row.argmax()] == result.label
        assert row.max() == pytest.approx(result.score, abs=1e-3)
        assert (row.max() >= thresholds[row.argmax()]) == result.known


def test_the_streaming_file_gives_the_scores_that_listen_acts_on(taught_model, tmp_path):
    session, labels, _ = exported(taught_model, tmp_path / "m.onnx", streaming=True)
    audio = sequence(*NAMES)
    scores = np.array(list(streamed(session, audio)))
    listener = edgecl.Listener(taught_model, rate=RATE)
    starts = [event for event in listener.push(audio) if event.type == "start"]
    assert [event.label for event in starts] == ["doorbell", "bark"]
    for event in starts:
        recent = scores[: round(event.time * 10), labels.index(event.label)][-10:]
        assert np.abs(recent - event.score).min() < 1e-3


@pytest.mark.parametrize("streaming", [False, True])
def test_eight_bit_files_tell_the_same_sounds_apart(taught_model, tmp_path, streaming):
    path = tmp_path / "m.onnx"
    session, labels, thresholds = exported(taught_model, path, int8=True, streaming=streaming)
    for name in NAMES:
        audio = sequence(name)
        rows = streamed(session, audio) if streaming else session.run(None, {"audio": [audio]})[0]
        passing = np.max(list(rows), axis=0) >= thresholds
        assert list(passing) == [label == name for label in labels]


def test_it_never_writes_over_the_model(model):
    named = model.rename(model.with_suffix(".onnx"))
    with pytest.raises(edgecl.EdgeclError, match="new one"):
        edgecl.export(named, model=named)
