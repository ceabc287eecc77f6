import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view

torch = pytest.importorskip("torch")

from edgecl.backprop.hebbian_network import PAPER_LAYERS, HebbianNetwork  # noqa: E402
from edgecl.hebbian.softhebb import softhebb_step  # noqa: E402


@pytest.fixture
def network():
    return HebbianNetwork.untrained(1 / 24, np.random.default_rng(0))


@pytest.fixture
def clips():
    return np.random.default_rng(1).normal(-20, 9, (4, 32, 48)).astype(np.float32)


def by_the_book(network, clips, *, training):
    """The paper's layers in NumPy: return the features, and each layer's kernels after a step."""
    maps, stepped = clips[..., None].astype(float), []  # (clips, bands, frames, channels)
    for layer, preset in zip(network.layers, PAPER_LAYERS, strict=True):
        mean, variance = layer.mean.numpy(), layer.variance.numpy()
        if training:
            mean, variance = maps.mean(axis=(0, 1, 2)), maps.var(axis=(0, 1, 2))
        edge, kernels = (preset.size // 2,) * 2, layer.kernels.numpy()
        maps = (maps - mean) / np.sqrt(variance + 1e-5)
        maps = np.pad(maps, [(0, 0), edge, edge, (0, 0)], "reflect")
        windows = np.moveaxis(sliding_window_view(maps, (preset.size,) * 2, axis=(1, 2)), 3, 5)
        patches = windows.reshape(-1, kernels.shape[1])
        responses = patches @ kernels.T
        stepped.append(kernels + softhebb_step(kernels, patches, responses, preset.rule))
        triangle = np.maximum(responses - responses.mean(axis=1, keepdims=True), 0)
        maps = triangle.reshape(*windows.shape[:3], -1) ** preset.triangle_power
        if len(stepped) < 5:
            maps = np.pad(maps, [(0, 0), (1, 1), (1, 1), (0, 0)])
            maps = sliding_window_view(maps, (4, 4), axis=(1, 2))[:, ::2, ::2].max(axis=(4, 5))
    maps = sliding_window_view(maps, (2, 2), axis=(1, 2))[:, ::2, ::2].mean(axis=(4, 5))
    return np.moveaxis(maps, 3, 1).reshape(len(clips), -1), stepped


def test_width_scales_every_layer(network):
    shapes = [tuple(layer.kernels.shape) for layer in network.layers]
    assert shapes == [(2, 25), (8, 18), (32, 72), (128, 288), (512, 1152)]


def test_learning_and_features_match_the_layers_written_out_in_numpy(network, clips):
    expected = by_the_book(network, clips, training=True)[1]
    learned, _ = network.learn(torch.from_numpy(clips), np.random.default_rng(0), plasticity=True)
    for old, new, kernels in zip(network.layers, learned.layers, expected, strict=True):
        assert np.abs(kernels - old.kernels.numpy()).max() > 0.01
        np.testing.assert_allclose(new.kernels, kernels, atol=2e-4)
        assert not old.mean.any()  # the old network can still be branched from
    features = by_the_book(learned, clips, training=False)[0]
    actual = learned.features(torch.from_numpy(clips))
    np.testing.assert_allclose(actual, features, atol=1e-3 * features.max())


def test_plasticity_acts_only_when_asked_and_after_a_first_task(network, clips):
    rng, inputs = np.random.default_rng(0), torch.from_numpy(clips)
    first, firings = network.learn(inputs, rng, plasticity=True)
    assert not any(firing.fired for firing in firings)
    for plasticity in (False, True):
        _, firings = first.quantized().learn(inputs.cumsum(2), rng, plasticity=plasticity)
        assert any(firing.fired for firing in firings) == plasticity
