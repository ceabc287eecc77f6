import numpy as np
import pytest

from edgecl.audio.blocks import as_ticks
from edgecl.teaching.collector import Collector
from tests.rigs.household import RATE, hissing, slot


def collected(samples):
    collector = Collector()
    for tick in as_ticks(samples.astype(np.float32)):
        collector.push(tick)
    return collector


def quiet(seconds):
    return np.zeros(seconds * RATE)


def pump(seconds):
    return 0.1 * np.sin(2 * np.pi * 220 * np.arange(seconds * RATE) / RATE)


@pytest.mark.parametrize("room", [hissing, lambda x: x, lambda x: hissing(x) + 0.2])
def test_short_sounds_are_counted_and_the_silence_between_is_dropped(room):
    knocks = [slot("knock", seed=seed) for seed in range(3)]
    collector = collected(room(np.concatenate([quiet(2), knocks[0], quiet(6), *knocks[1:]])))
    assert collector.count == 3
    for example, knock in zip(collector.examples(), knocks, strict=True):
        assert len(example) < 2 * RATE
        assert len(example) * example.var() == pytest.approx(knock @ knock, rel=0.02)


def test_a_steady_sound_is_cut_into_examples_and_the_room_before_it_is_kept():
    collector = collected(hissing(np.concatenate([quiet(2), pump(12)])))
    assert (collector.count, collector.unbroken) == (3, False)
    assert all(example.std() > 0.06 for example in collector.examples())
    assert collector.room().std() < 0.002


def test_a_steady_sound_never_becomes_the_room_however_long_it_goes_on():
    assert collected(hissing(np.concatenate([quiet(2), pump(68)]))).count == 17


def test_a_steady_sound_that_was_on_all_along_is_taken_but_is_not_also_the_room():
    collector = collected(hissing(pump(8)))
    assert (len(collector.examples()), collector.unbroken, collector.room()) == (2, True, None)


def test_a_far_fainter_noise_among_the_examples_is_left_out():
    faint = [quiet(2), 0.03 * slot("knock")]
    assert collected(np.concatenate(faint)).count == 1
    assert collected(np.concatenate([*faint, slot("knock"), slot("knock")])).count == 2


@pytest.mark.parametrize(
    ("samples", "dead"), [(quiet(4), True), (quiet(4) + 0.3, True), (hissing(quiet(4)), False)]
)
def test_dead_input_and_a_quiet_room_give_no_example(samples, dead):
    collector = collected(samples)
    assert (collector.dead, collector.examples()) == (dead, [])
