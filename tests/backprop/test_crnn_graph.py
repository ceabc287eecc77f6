import numpy as np
import onnx
import pytest
import torch

from edgecl.backprop.crnn import Crnn
from edgecl.backprop.crnn_graph import crnn_graph, front_end_graph
from edgecl.runtime.session import open_session
from tests.rigs.dcase_scenes import plane_wave

NO_PAST = np.zeros((0, 64, 7), np.float32)


def test_a_plane_waves_features_point_at_it():
    sound = np.random.default_rng(0).normal(size=480 + 24_000)
    audio = plane_wave(sound, 61, -20).astype(np.float32)
    features = open_session(front_end_graph()).run(None, {"audio": audio})[0]
    gains = plane_wave([1.0], 61, -20)[0]
    assert features.shape == (50, 64, 7)
    np.testing.assert_allclose(features[..., 4:] - gains[1:] * 3 / 4, 0, atol=1e-3)
    np.testing.assert_allclose(
        features[..., :4] - features[..., :1] - 20 * np.log10(abs(gains)), 0, atol=1e-2
    )
    # White noise of unit power puts the window's energy, 3/8 of its length, in every bin.
    assert np.mean(10 ** (features[..., 0] / 10)) == pytest.approx(360, rel=0.05)


def test_the_file_agrees_with_torch_however_the_audio_is_cut():
    torch.manual_seed(0)
    network = Crnn(["a", "b"]).eval()
    for name, tensor in network.state_dict().items():
        if name.endswith(("mean", "running_var", "deviation")):
            tensor.uniform_(0.5, 2)
    graph = crnn_graph(network)
    onnx.checker.check_model(graph, full_check=True)
    session = open_session(graph)
    audio = np.random.default_rng(0).normal(size=(480 + 7 * 2400, 4)).astype(np.float32)
    vectors, features = session.run(None, {"audio": audio, "past": NO_PAST})
    expected = network(torch.from_numpy(features)[None])[0].detach()
    np.testing.assert_allclose(vectors, expected, atol=1e-5)
    past = session.run(None, {"audio": audio[: 480 + 4800], "past": NO_PAST})[1]
    resumed = session.run(None, {"audio": audio[4800:], "past": past})[0]
    np.testing.assert_allclose(resumed, vectors, atol=1e-5)


def test_growing_leaves_the_old_outputs_alone():
    network, features = Crnn(["a", "b"]).eval(), torch.randn(1, 20, 64, 7)
    grown = network.grown(["c"]).grown(["d", "e"])
    assert (network.labels, grown.labels) == (["a", "b"], list("abcde"))
    torch.testing.assert_close(grown(features)[:, :, :2], network(features))
