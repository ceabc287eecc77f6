import json
import runpy
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile

import edgecl
from edgecl.teaching.demo_sounds import SOUNDS
from tests.rigs.virtual_microphone import VirtualMicrophone

RUNNER = Path(__file__).parents[2] / "export" / "run_onnx.py"
# Runs the script as on a device that has none of edgecl's other dependencies.
BARE = (
    "import runpy, sys; sys.argv.pop(0)\n"
    "sys.modules.update(dict.fromkeys(['edgecl', 'onnx', 'soundfile', 'soxr', 'torch']))\n"
    "runpy.run_path(sys.argv[0], run_name='__main__')"
)
COMMAND = [sys.executable, "-c", BARE, RUNNER]


def run(*arguments):
    lines = subprocess.check_output([*COMMAND, *arguments], text=True).splitlines()
    return [json.loads(line) for line in lines]


@pytest.fixture
def doorbell(tmp_path):
    rng = np.random.default_rng(99)
    samples = np.pad(SOUNDS["doorbell"](rng), 24_000)
    samples = 0.3 * samples / abs(samples).max() + rng.normal(0, 3e-4, len(samples))
    soundfile.write(tmp_path / "doorbell.wav", samples, 24_000)
    return tmp_path / "doorbell.wav"


def test_the_clip_file_answers_as_classify_does(tmp_path, taught_model, doorbell):
    edgecl.export(tmp_path / "clip.onnx", model=taught_model)
    (answer,), (result,) = (
        run(tmp_path / "clip.onnx", doorbell),
        edgecl.classify([doorbell], model=taught_model),
    )
    assert (answer["label"], answer["known"]) == ("doorbell", result.known)
    assert answer["score"] == pytest.approx(result.score, abs=0.005)


def test_the_streaming_file_hears_a_recording_and_a_microphone(tmp_path, taught_model, doorbell):
    path = tmp_path / "stream.onnx"
    edgecl.export(path, model=taught_model, streaming=True)
    decisions = run(path, doorbell)
    assert {decision["label"] for decision in decisions} == {"doorbell"}
    assert 1 < decisions[0]["time"] < 2
    with VirtualMicrophone(rate=24_000, channels=1) as microphone:
        command = [*COMMAND, path, "--device", microphone.name]
        with subprocess.Popen(command, env=microphone.env, stdout=subprocess.PIPE) as live:
            try:
                microphone.wait_until_recording()
                microphone.play(doorbell)
            finally:
                live.terminate()
            assert b'"doorbell"' in live.stdout.read()


def test_the_crnn_file_gives_the_direction_that_its_network_puts_out(tmp_path):
    torch = pytest.importorskip("torch")
    from edgecl.backprop.crnn import Crnn
    from edgecl.backprop.crnn_graph import crnn_graph

    network = Crnn(["quiet", "left"]).eval()
    with torch.no_grad():
        network.head.weight.zero_()
        network.head.bias[:] = torch.tensor([0.1, 0, 0, 0, 1, 1])
    (tmp_path / "crnn.onnx").write_bytes(crnn_graph(network))
    soundfile.write(tmp_path / "scene.wav", np.zeros((130_000, 4)), 24_000)
    expected = {"label": "left", "azimuth": 90, "elevation": 45}
    decisions = run(tmp_path / "crnn.onnx", tmp_path / "scene.wav")
    assert decisions == [{"time": tick / 10} | expected for tick in range(1, 55)]


def test_the_crnn_file_streams_what_it_gives_for_the_whole_recording(tmp_path):
    pytest.importorskip("torch")
    from edgecl.backprop.crnn import Crnn
    from edgecl.backprop.crnn_graph import crnn_graph

    (tmp_path / "crnn.onnx").write_bytes(crnn_graph(Crnn(["a", "b"]).eval()))
    crnn = runpy.run_path(str(RUNNER))["Model"](str(tmp_path / "crnn.onnx"))
    blocks = np.random.default_rng(0).standard_normal((8, 2400, 4), np.float32)
    audio = np.pad(blocks.reshape(-1, 4), ((480, 0), (0, 0)))
    feed = {"audio": audio, "past": np.zeros((0, 64, 7), np.float32)}
    (whole,) = crnn.session.run(["accdoa"], feed)
    np.testing.assert_allclose(list(crnn.run(blocks))[-1], whole[-5], atol=1e-5)


def test_a_recording_at_another_rate_gets_the_command_that_converts_it(tmp_path, taught_model):
    edgecl.export(tmp_path / "clip.onnx", model=taught_model)
    soundfile.write(tmp_path / "cd.wav", np.zeros(44_100), 44_100)
    command = [*COMMAND, tmp_path / "clip.onnx", tmp_path / "cd.wav"]
    refusal = subprocess.run(command, capture_output=True, text=True)
    assert refusal.returncode == 1
    assert "sox IN -b 16 -c 1 -r 24000" in refusal.stderr
