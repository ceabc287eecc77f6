import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from scipy.spatial.transform import Rotation

import edgecl
from tests.rigs.household import examples, hissing, placed, sequence, slot
from tests.rigs.sound_fields import RATE, plane_wave, unit


def ends(stream, audio):
    return [event for event in stream.push(audio) + stream.close() if event.type == "end"]


def heard(model, audio):
    return ends(edgecl.Listener(model, rate=RATE), audio)


def located(model, audio, **options):
    return ends(edgecl.Localizer(model, format="ambix", rate=RATE, channels=4, **options), audio)


def error_deg(event, direction):
    return np.degrees(np.arccos(min(unit(event.azimuth, event.elevation) @ direction, 1)))


def noise(seconds, pole=0.0, seed=0):
    samples = lfilter([1], [1, -pole], np.random.default_rng(seed).normal(size=seconds * RATE))
    return samples / samples.std()


def hum(seconds, hertz):
    phase = 2 * np.pi * hertz * np.arange(seconds * RATE) / RATE
    return sum(np.sin(n * phase) / n for n in range(1, 12))


@pytest.mark.parametrize("hiss", [0, 1])
def test_each_sound_has_one_event_with_its_onset_and_offset_and_a_prompt_end(taught_model, hiss):
    audio = np.concatenate([slot("bark"), slot("drill"), slot("doorbell"), np.zeros(2 * RATE)])
    events = heard(taught_model, hissing(audio) if hiss else audio)
    assert [event.label for event in events] == ["bark", "doorbell"]
    for event, onset in zip(events, (0.5, 6.5), strict=True):
        length = len(examples(event.label, 1, seed=2)[0]) / RATE
        assert (event.onset, event.offset) == pytest.approx((onset, onset + length), abs=0.35)
        assert event.time < event.offset + 1.5


@pytest.mark.parametrize(
    "audio",
    [
        np.zeros(20 * RATE),
        np.full(20 * RATE, 0.3),
        0.03 * noise(20),
        0.03 * noise(20, 0.97),
        0.03 * hum(20, 50),
    ],
    ids=["zeros", "dc", "white", "rumble", "hum"],
)
def test_nothing_is_heard_in_silence_noise_or_hum(taught_model, audio):
    assert heard(taught_model, np.r_[np.zeros(RATE), audio]) == []
    assert located(taught_model, plane_wave(audio, unit(30), "ambix")) == []


@pytest.mark.parametrize("spatial", [False, True])
def test_a_sound_close_behind_another_has_its_own_onset(taught_model, spatial):
    bark, bell = (0.3 * examples(name, 1, seed=2)[0] for name in ("bark", "doorbell"))
    audio = np.pad(np.r_[bark, np.zeros(RATE // 2), bell], (RATE, 2 * RATE))
    if spatial:
        first, second = located(taught_model, hissing(plane_wave(audio, unit(40), "ambix")))
    else:
        first, second = heard(taught_model, hissing(audio))
    assert (first.label, second.label) == ("bark", "doorbell")
    pause_s = 1 + len(bark) / RATE
    assert (first.offset, second.onset) == pytest.approx((pause_s, pause_s + 0.5), abs=0.35)


def test_a_sound_over_a_fan_that_came_on_earlier_has_its_own_onset(taught_model):
    audio = np.pad(0.01 * (noise(14, 0.8) + 0.5 * hum(14, 120)), (2 * RATE, 0))
    audio[11 * RATE : 14 * RATE] += slot("doorbell")
    (event,) = heard(taught_model, hissing(audio))
    assert (event.label, event.onset) == ("doorbell", pytest.approx(11.5, abs=0.35))


def test_a_steady_sound_is_one_event_for_as_long_as_it_runs(model):
    def pump(seconds, seed):
        beat = 1 + 0.5 * np.sin(2 * np.pi * 7 * np.arange(seconds * RATE) / RATE)
        return 0.02 * beat * (hum(seconds, 143) + 0.3 * noise(seconds, 0.6, seed))

    edgecl.learn_task(
        [hissing(pump(4, seed)) for seed in range(4)], label="pump", model=model, rate=RATE
    )
    (event,) = heard(model, hissing(np.pad(pump(70, 9), (2 * RATE, 8 * RATE))))
    assert (event.label, event.onset, event.offset) == (
        "pump",
        pytest.approx(2, abs=0.3),
        pytest.approx(72, abs=0.5),
    )
    assert [event.label for event in heard(model, hissing(pump(8, 9)))] == ["pump"]


def test_a_quieter_stream_gives_the_same_events(taught_model):
    audio = sequence("bark", "whistle", "doorbell")
    loud, quiet = (
        [(x.label, x.onset) for x in heard(taught_model, gain * audio)] for gain in (1, 0.05)
    )
    assert len(loud) == 2
    assert quiet == loud


@settings(max_examples=8, deadline=None, derandomize=True)
@given(seed=st.integers(0, 10**6))
def test_rotating_a_scene_rotates_its_events(taught_model, seed):
    turn = Rotation.random(rng=seed).as_matrix()
    truth = {"bark": turn @ unit(20, 10), "doorbell": turn @ unit(-95, -20)}
    audio = sum(plane_wave(slot(name), direction, "ambix") for name, direction in truth.items())
    events = located(taught_model, hissing(audio))
    assert sorted(event.label for event in events) == sorted(truth)
    assert max(error_deg(event, truth[event.label]) for event in events) < 6


def test_two_sources_of_one_class_are_two_events(taught_model):
    second = plane_wave(np.roll(slot("bark", seed=5), RATE // 5), unit(-60), "ambix")
    events = located(taught_model, hissing(placed("bark", 80) + second))
    assert [event.label for event in events] == ["bark", "bark"]
    assert sorted(event.azimuth for event in events) == pytest.approx([-60, 80], abs=6)


@pytest.mark.parametrize("name", ["bark", "doorbell"])
def test_a_fan_does_not_capture_the_bearing(taught_model, name):
    audio = plane_wave(0.02 * (noise(8, 0.8) + 0.5 * hum(8, 120)), unit(-120, -30), "ambix")
    audio[5 * RATE :] += placed(name, 45)
    (event,) = located(taught_model, hissing(audio))
    assert event.label == name
    assert error_deg(event, unit(45)) < 8


def test_a_moving_source_is_one_event_with_updates():
    azimuth = np.radians(np.linspace(0, 120, 4 * RATE))
    gains = np.c_[np.ones_like(azimuth), np.sin(azimuth), 0 * azimuth, np.cos(azimuth)]
    audio = np.pad(0.05 * noise(4)[:, None] * gains, ((RATE, RATE), (0, 0)))
    localizer = edgecl.Localizer(format="ambix", rate=RATE, channels=4, all=True)
    events = localizer.push(hissing(audio)) + localizer.close()
    updates = [event for event in events if event.type == "update"]
    assert {event.id for event in events} == {1}
    assert len(updates) > 10
    assert (
        max(abs(event.azimuth - 30 * (event.time - 1)) for event in updates if event.time < 5) < 12
    )


def test_diffuse_noise_has_no_source():
    audio = np.c_[tuple(noise(30, 0.9, seed) for seed in range(4))] * np.sqrt(
        [1, 1 / 3, 1 / 3, 1 / 3]
    )
    assert located(None, 0.01 * audio, all=True) == []


@pytest.mark.parametrize("array", ["respeaker-usb", "uma-8"])
def test_an_array_names_what_was_taught_in_mono(taught_model, array):
    audio = hissing(np.r_[placed("bark", 130, 0, array), placed("doorbell", -40, 0, array)])
    events = ends(
        edgecl.Localizer(taught_model, format=array, rate=RATE, channels=audio.shape[1]), audio
    )
    assert [(x.label, x.elevation) for x in events] == [("bark", None), ("doorbell", None)]
    assert [x.azimuth for x in events] == pytest.approx([130, -40], abs=5)


@pytest.mark.parametrize(("lead_s", "length_s"), [(0, 1.3), (0.1, 1.3), (1, 0.6)])
def test_a_sound_at_the_very_edges_of_the_input_is_reported(taught_model, lead_s, length_s):
    sound = examples("doorbell")[0][: round(length_s * RATE)]
    events = heard(taught_model, hissing(np.pad(sound, (round(lead_s * RATE), 0))))
    assert [event.label for event in events] == ["doorbell"]
