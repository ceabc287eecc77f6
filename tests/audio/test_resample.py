import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgecl.audio.resample import Resampler, resample
from edgecl.errors import EdgeclError


def tone(hz, rate):
    return np.sin(2 * np.pi * hz * np.arange(rate) / rate)


@pytest.mark.parametrize("rate", [8_000, 16_000, 24_000, 44_100, 192_000])
def test_a_tone_keeps_its_pitch_phase_and_length(rate):
    result = resample(tone(1000, rate), rate)
    assert (result.dtype, result.shape) == (np.float32, (24_000,))
    np.testing.assert_allclose(result[500:-500], tone(1000, 24_000)[500:-500], atol=1e-3)


def test_ultrasound_does_not_fold_down():
    assert np.abs(resample(tone(15_000, 48_000), 48_000)[500:-500]).max() < 1e-4


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.sampled_from([16_000, 24_000, 44_100]), st.lists(st.integers(0, 9_000), max_size=6))
def test_block_sizes_change_nothing_even_after_a_flush(rate, cuts):
    samples = np.random.default_rng(0).normal(size=(9_000, 3))
    resampler = Resampler(rate, 3)
    for _ in range(2):
        parts = [resampler.push(block) for block in np.split(samples, sorted(cuts))]
        whole = np.concatenate([*parts, resampler.flush()])
        np.testing.assert_allclose(whole, resample(samples, rate), atol=1e-6)


@pytest.mark.parametrize("rate", [0, -1, 48, float("nan"), 10**9])
def test_impossible_rates(rate):
    with pytest.raises(EdgeclError, match="sample rate"):
        Resampler(rate)
