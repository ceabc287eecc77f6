import numpy as np
import pytest

torch = pytest.importorskip("torch")

from edgecl.backprop.ewc import EwcNetwork  # noqa: E402

TARGETS = torch.arange(8) % 2


def stripes(bands, seed):
    """Noisy spectrograms in which each class lights up a band of its own."""
    clips = torch.from_numpy(np.random.default_rng(seed).normal(size=(8, 32, 32))).float()
    clips[torch.arange(8), torch.tensor(bands)[TARGETS]] += 4
    return clips


def test_the_penalty_holds_the_weights_that_mattered_while_a_new_task_is_learned():
    drift = {}
    for strength in (0, 1e7):
        network = EwcNetwork(np.random.default_rng(0), strength=strength)
        network.learn(stripes([3, 20], 0), TARGETS, 2)
        network.learn(stripes([10, 29], 1), TARGETS, 2)
        assert torch.equal(network.scores(stripes([10, 29], 2))[:, 2:].argmax(dim=1), TARGETS)
        first, second = network.anchors
        drift[strength] = first.fisher @ (second.weights - first.weights) ** 2
    assert drift[1e7] < drift[0] / 3
