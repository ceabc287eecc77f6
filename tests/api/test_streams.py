import os

import numpy as np
import pytest
import soxr
from hypothesis import given, settings
from hypothesis import strategies as st

import edgecl
from tests.rigs.household import RATE, SLOT, hissing, placed, sequence, write

MAKERS = {
    "mono": lambda model: edgecl.Listener(model, rate=44_100),
    "ambix": lambda model: edgecl.Localizer(model, format="ambix", rate=44_100, channels=4),
}


def heard(stream, blocks):
    return [event for block in blocks for event in stream.push(block)] + stream.close()


@pytest.mark.parametrize("kind", MAKERS)
def test_events_are_the_same_for_any_block_size(taught_model, kind):
    audio = soxr.resample(hissing(placed("bark", 70, 20)), RATE, 44_100)
    audio = audio[:, 0] if kind == "mono" else audio
    expected = heard(MAKERS[kind](taught_model), [audio])
    assert {event.label for event in expected} == {"bark"}

    @settings(derandomize=True, database=None, deadline=None, max_examples=10)
    @given(st.lists(st.integers(0, 20_000), min_size=1, max_size=8), st.integers(200, 5_000))
    def check(sizes, last):
        edges = np.cumsum(np.resize([*sizes, last], len(audio) // 20))
        blocks = np.split(audio, edges[edges < len(audio)])
        assert heard(MAKERS[kind](taught_model), blocks) == expected

    check()


def test_a_changed_model_is_picked_up_while_a_sound_goes_on(model):
    audio = sequence("doorbell", "bark")
    unchanged = heard(edgecl.Listener(model, rate=RATE), [audio])
    listener = edgecl.Listener(model, rate=RATE)
    events = listener.push(audio[: SLOT // 3])
    edgecl.rename("bark", "dog", model=model)
    events += heard(listener, [audio[SLOT // 3 :]])
    assert {event.label for event in events} == {"doorbell", "dog"}
    assert [(x.type, x.time, x.score) for x in events] == [
        (x.type, x.time, x.score) for x in unchanged
    ]


def test_a_damaged_replacement_is_named_once_and_listening_goes_on(model, caplog):
    listener = edgecl.Listener(model, rate=RATE)
    os.truncate(model, 1000)
    assert {event.label for event in heard(listener, [sequence("bark")])} == {"bark"}
    assert caplog.text.count("truncated") == 1


def test_an_interruption_ends_events_and_moves_the_clock(taught_model):
    listener, audio = edgecl.Listener(taught_model, rate=RATE), sequence("doorbell")
    (start,) = listener.push(audio[: 2 * RATE])
    assert [event.type for event in listener.interrupt(98)] == ["end"]
    assert listener.push(audio)[0].time == pytest.approx(100 + start.time)


def test_a_gap_does_not_cut_short_the_confirmation_of_a_sound(taught_model):
    audio = sequence("doorbell")
    start = heard(edgecl.Listener(taught_model, rate=RATE), [audio])[0]
    cut = audio[: round((start.time - 0.05) * RATE)]
    for lost_s, kinds in ((0, ["start", "end"]), (0.05, [])):
        listener = edgecl.Listener(taught_model, rate=RATE)
        assert [x.type for x in listener.push(cut) + listener.interrupt(lost_s)] == kinds


def test_sensitivity_shifts_the_thresholds(taught_model):
    def labels(sensitivity):
        listener = edgecl.Listener(taught_model, rate=RATE, sensitivity=sensitivity)
        return {event.label for event in heard(listener, [sequence("whistle")])}

    assert not labels(0)
    assert labels(5)


def test_leaving_the_iteration_early_still_ends_events_for_the_outputs(taught_model, tmp_path):
    path = write(tmp_path / "day.wav", sequence("doorbell", "bark"))
    with edgecl.listen(path, model=taught_model, save_clips=tmp_path / "clips") as events:
        assert next(events).type == "start"
    assert len(list(tmp_path.glob("clips/doorbell/*.wav"))) == 1
