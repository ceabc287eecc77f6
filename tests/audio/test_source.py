import numpy as np
import pytest

from edgecl.audio.source import Notice, watch_for_dead_input

HISS = np.random.default_rng(0).normal(0, 1e-5, (100, 2))


def statuses(blocks):
    items = list(watch_for_dead_input(blocks, rate=100, name="mic"))
    assert sum(not isinstance(item, Notice) for item in items) == len(blocks)
    return [item.status for item in items if isinstance(item, Notice)]


@pytest.mark.parametrize("stuck_at", [(0, 0), (0.3, -1)])
def test_zeros_and_dc_are_reported_once_and_so_is_recovery(stuck_at):
    assert statuses([HISS, *[np.full((100, 2), stuck_at)] * 10, HISS, HISS]) == ["dead", "alive"]


def test_a_quiet_room_a_short_pause_and_one_unused_channel_are_alive():
    assert statuses([HISS, 0 * HISS, 0 * HISS, *[HISS * [1, 0]] * 10]) == []
