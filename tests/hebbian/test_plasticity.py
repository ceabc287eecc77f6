import numpy as np
import pytest

from edgecl.hebbian.plasticity import LayerLearner, plasticity_gains, train_layer
from edgecl.hebbian.softhebb import Rule, softhebb_step
from edgecl.hebbian.statistics import KernelHistory

RULE = Rule(sharpness=4, rate=0.05, power=0.5, floor=0.1)


def history_of(change, activation):
    empty = KernelHistory.empty(len(change), quantized=False)
    return empty.after_task(np.array(change, float), np.array(activation, float), 1)


def batches(seed, count):
    """Patches around ten directions, which the seed chooses."""
    rng = np.random.default_rng(seed)
    centres = rng.standard_normal((10, 16))
    noise = 0.2 * rng.standard_normal((count, 128, 16))
    return (centres[rng.integers(10, size=(count, 128))] + noise).astype(np.float32)


@pytest.fixture
def kernels():
    return 0.5 * np.random.default_rng(9).standard_normal((10, 16)).astype(np.float32)


@pytest.mark.parametrize(
    ("change", "gains"),
    [
        ([2, 0.5, 1, 0.5, 2], [0.1, 1, 1, 1.15, 1.15]),  # equal to the threshold is not above it
        ([0.5, 0.5, 0.5, 9, 9], [1, 1, 1, 1, 1]),  # only an important kernel sets off equation 4
    ],
)
def test_equation_5(change, gains):
    history = history_of([1] * 5, [5, 4, 3, 2, 1])
    assert plasticity_gains(np.array(change, float), history) == pytest.approx(gains)


def test_a_first_task_is_plain_softhebb_with_equations_1_to_3(kernels):
    data, path, activation = batches(0, 12), [kernels], 0
    for step, patches in enumerate(data):
        responses = patches @ path[-1].T
        if step in (0, 5, 10):
            activation += np.clip(responses.T - responses.mean(axis=1), 0, None).mean(axis=1)
        path.append(path[-1] + softhebb_step(path[-1], patches, responses, RULE))
    moved = sum(np.linalg.norm(path[b] - path[a], axis=1) for a, b in [(0, 5), (5, 10), (10, 12)])

    empty = KernelHistory.empty(10, quantized=False)
    learned, history = train_layer(kernels, data, RULE, empty, plasticity=True)
    assert np.array_equal(learned, path[-1])
    assert history.change.values == pytest.approx(moved / 2.4, rel=1e-5)
    assert history.activation.values == pytest.approx(activation, rel=1e-5)


@pytest.mark.parametrize(("threshold_updates", "fired"), [(3, 5), (7, 0)])
def test_the_threshold_is_compared_with_five_updates(kernels, threshold_updates, fired):
    # So slow that all five updates are alike, which needs double precision.
    patches, slow = batches(0, 1)[0], Rule(sharpness=4, rate=1e-8, power=0.5)
    kernels = kernels.astype(float)
    one = np.linalg.norm(softhebb_step(kernels, patches, patches @ kernels.T, slow), axis=1)
    history = history_of(threshold_updates * one, range(10))
    learner = LayerLearner(kernels, slow, history, plasticity=True)
    for _ in range(5):
        learner.step(patches, patches @ learner.kernels.T)
    assert (learner.fired, learner.damped) == (fired, 6 * fired)
    gains = np.linalg.norm(learner.kernels - kernels, axis=1) / (5 * one)
    assert gains == pytest.approx([1.15] * 4 + [0.1] * 6 if fired else [1] * 10, rel=0.03)


def test_important_kernels_move_less_on_a_new_task(kernels):
    first, history = train_layer(
        kernels, batches(0, 600), RULE, KernelHistory.empty(10), plasticity=True
    )
    before, moved = first.copy(), {}
    for plasticity in (False, True):
        second, _ = train_layer(first, batches(1, 30), RULE, history, plasticity=plasticity)
        moved[plasticity] = np.linalg.norm(second - first, axis=1)[history.important].mean()
    assert moved[True] < 0.8 * moved[False]
    assert np.array_equal(first, before)


def test_no_batches_change_nothing(kernels):
    history = history_of([1] * 10, range(10))
    learned, after = train_layer(kernels, [], RULE, history, plasticity=True)
    assert np.array_equal(learned, kernels)
    assert after is history
