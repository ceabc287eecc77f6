import numpy as np
import pytest

from edgecl.audio.gaps import GapFinder


def losses(clock_s, audio_s):
    finder = GapFinder()
    return [lost for pair in zip(clock_s, audio_s, strict=True) if (lost := finder.lost_s(*pair))]


@pytest.mark.parametrize("drift", [-2e-4, 2e-4])
def test_a_day_of_jitter_and_crystal_drift_is_no_gap(drift):
    audio_s = np.arange(0, 86_400, 0.5)
    jitter_s = np.random.default_rng(0).uniform(0, 0.2, len(audio_s))
    assert losses((audio_s * (1 + drift) + jitter_s).tolist(), audio_s.tolist()) == []


@pytest.mark.parametrize("lost_s", [0, 2.5])
def test_only_the_part_of_a_stall_that_never_arrives_is_lost(lost_s):
    recorded_s = np.arange(0, 30, 0.05)
    recorded_s = recorded_s[(recorded_s < 10) | (recorded_s >= 10 + lost_s)]
    arrival_s = np.where((recorded_s >= 10) & (recorded_s < 18), 18, recorded_s)
    found = losses(arrival_s, np.arange(len(recorded_s)) * 0.05)
    assert found == pytest.approx([lost_s] if lost_s else [], abs=0.06)
