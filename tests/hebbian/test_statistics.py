import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgecl.errors import EdgeclError
from edgecl.hebbian.statistics import KernelHistory


def both(kernels):
    return [KernelHistory.empty(kernels), KernelHistory.empty(kernels, quantized=False)]


def test_change_is_a_mean_and_activation_a_sum_over_all_intervals():
    history = KernelHistory.empty(5, quantized=False)
    history = history.after_task(np.full(5, 6.0), np.array([9.0, 8, 7, 0, 1]), 3)
    assert history.important.tolist() == [True, True, True, False, False]
    history = history.after_task(np.full(5, 10.0), np.array([0.0, 0, 0, 10, 1]), 1)
    assert history.change.values.tolist() == [4] * 5
    assert history.activation.values.tolist() == [9, 8, 7, 10, 2]
    assert history.important.tolist() == [True, True, False, True, False]


def test_contributions_far_below_one_step_add_up():
    start = np.r_[1000.0, np.full(199, 250.0)]  # one step is about 4 at 250
    history = KernelHistory.empty(200).after_task(start, start, 1)
    for _ in range(400):
        history = history.after_task(start, np.r_[0, np.full(199, 0.25)], 1)
    assert history.activation.values[1:].mean() == pytest.approx(350, abs=5)


def test_a_settled_kernel_beside_a_restless_one_keeps_its_threshold():
    change = np.array([1.0, 1e-3])
    history = KernelHistory.empty(2).after_task(change, change, 1)
    assert history.change.values == pytest.approx(change, rel=0.25)


def test_the_protected_set_follows_float_through_fifty_tasks():
    rng, histories = np.random.default_rng(0), both(500)
    typical = rng.lognormal(0, 0.7, 500)
    for _ in range(50):
        sums = typical * rng.lognormal(0, 0.5, (2, 500))
        histories = [history.after_task(*sums, 4) for history in histories]
    rounded, exact = histories
    assert rounded.important.sum() == 300
    assert (rounded.important & exact.important).sum() >= 290


def test_the_ranking_uses_the_stored_values():
    activation = 1 + 1e-6 * np.arange(10)  # all within one step: stored, they tie
    rounded, exact = (history.after_task(activation, activation, 1) for history in both(10))
    assert np.flatnonzero(exact.important).tolist() == [4, 5, 6, 7, 8, 9]
    assert np.flatnonzero(rounded.important).tolist() == [0, 1, 2, 3, 4, 5]


def test_quantizing_later_equals_quantizing_at_once():
    sums = np.random.default_rng(0).random((2, 40))
    rounded, exact = (history.after_task(*sums, 2.4) for history in both(40))
    assert np.array_equal(exact.quantized().change.codes, rounded.change.codes)
    assert np.array_equal(exact.quantized().important, rounded.important)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(1, 70), st.integers(0, 12), st.sampled_from([0, 1e-20, 1, 1e20]))
def test_storage_is_exact_and_of_constant_size(kernels, tasks, magnitude):
    rng, history = np.random.default_rng(tasks), KernelHistory.empty(kernels)
    for _ in range(tasks):
        history = history.after_task(*magnitude * rng.random((2, kernels)), 1.2)
    arrays = history.to_arrays()
    assert sum(array.nbytes for array in arrays.values()) == 2 * kernels + -(-kernels // 8) + 24
    loaded = KernelHistory.from_arrays(arrays)
    assert np.array_equal(loaded.change.values, history.change.values)
    assert np.array_equal(loaded.activation.values, history.activation.values)
    assert np.array_equal(loaded.important, history.important)
    assert loaded.intervals == history.intervals


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("important", None),
        ("activation", np.zeros(3, np.uint8)),
        ("change", np.zeros(8)),
        ("change_scale", np.array([np.nan])),
        ("intervals", np.array([-1.0])),
    ],
)
def test_damaged_statistics_are_refused(name, value):
    arrays = KernelHistory.empty(8).to_arrays() | {name: value}
    with pytest.raises(EdgeclError, match=f"'{name}'"):
        KernelHistory.from_arrays({k: v for k, v in arrays.items() if v is not None})
