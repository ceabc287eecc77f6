"""Arrays, through the tracker that ambisonic microphones use."""

import os
from pathlib import Path

import numpy as np
import pytest
import soundfile

from edgecl.audio.layouts import spatial_layout
from edgecl.audio.resample import resample
from edgecl.errors import EdgeclError
from edgecl.runtime.track_decisions import is_source
from edgecl.spatial.array import MicrophoneArray
from edgecl.spatial.directions import angle_deg, normalize
from edgecl.spatial.locator import Locator
from edgecl.spatial.tracks import INERTIA
from tests.rigs.sound_fields import ARRAYS, RATE, TETRAHEDRON, plane_wave, unit

SOLID = 40 * TETRAHEDRON
LINE = np.array([[0, y, 0] for y in (-60, -20, 20, 60)])
WALL = np.array([[0, 35, 35], [0, -35, 35], [0, -35, -35], [0, 35, -35]])
TIME_S = np.arange(RATE) / RATE


def bursts(seed, start_s=0.15):
    """Three knocks of noise, ending in silence so that a circular delay wraps nothing round."""
    age_s = TIME_S - start_s
    envelope = np.exp(-(age_s % 0.25) / 0.03) * (age_s > 0) * (age_s < 0.7)
    return np.random.default_rng(seed).normal(0, 0.1, RATE) * envelope


def follow(samples, microphone):
    """Return the mean direction of each track, and the audio of the first."""
    if isinstance(microphone, str | Path):
        layout = spatial_layout(microphone, channels=samples.shape[1])
        samples, array = layout.apply(samples), MicrophoneArray(layout.positions_m)
    else:
        array = MicrophoneArray(microphone / 1000)
    locator, sums, audio = Locator(array), {}, np.zeros(len(samples))
    for start in range(0, len(samples) - 2399, 2400):
        tracks, steered = locator.tick(samples[start : start + 2400].astype(np.float32))
        audio[start : start + 2400] = steered[0] if tracks else 0
        for track in [x for x in tracks if is_source(x, tracks)]:
            sums[track.id] = sums.get(track.id, 0) + (1 - INERTIA) * track.weight * track.direction
    return [normalize(total) for total in sums.values()], audio


def assert_found(samples, microphone, truths, within_deg):
    hiss = np.random.default_rng(0).normal(0, 1e-4, samples.shape)
    found, _ = follow(samples + hiss, microphone)
    assert found
    errors = angle_deg(np.array(found)[:, None], np.array(truths))
    assert errors.min(axis=0).max() < within_deg, "a source was missed"
    assert errors.min(axis=1).max() < within_deg, "a source was invented"


@pytest.mark.parametrize("preset", ARRAYS)
@pytest.mark.parametrize(("azimuth", "elevation"), [(0, 0), (90, 40), (-119, -25)])
def test_presets_find_the_azimuth_at_any_height(preset, azimuth, elevation):
    samples = plane_wave(bursts(0), unit(azimuth, elevation), preset)
    assert_found(samples, preset, [unit(azimuth)], 4)


@pytest.mark.parametrize("direction", [*np.eye(3), *-np.eye(3), unit(61, 33)])
def test_a_solid_array_finds_every_direction(direction):
    assert_found(plane_wave(bursts(0), direction, SOLID), SOLID, [direction], 5)


@pytest.mark.parametrize(
    ("positions", "true", "reported"),
    [
        (LINE, unit(40), unit(40)),
        (LINE, unit(-150), unit(-30)),
        (LINE[1:3], unit(-50), unit(-50)),
        (4 * LINE, unit(25), unit(25)),
        (LINE[:, [1, 0, 2]], unit(-120), unit(120)),
        (WALL, unit(160, -30), unit(20, -30)),
    ],
)
def test_of_two_mirror_images_the_front_one_is_reported(positions, true, reported):
    assert_found(plane_wave(bursts(0), true, positions), positions, [reported], 5)


def test_what_each_shape_knows():
    flat, shapes = WALL[:, ::-1], [SOLID, WALL, LINE]
    knows = [MicrophoneArray(shape / 1000).knows_elevation for shape in [*shapes, flat]]
    assert knows == [True, True, False, False]
    with pytest.raises(EdgeclError, match="vertical line"):
        MicrophoneArray(LINE[:, [0, 2, 1]] / 1000)


@pytest.mark.parametrize("microphone", ["xvf3800", LINE], ids=["square", "line"])
@pytest.mark.parametrize("hz", [440, 1_500, 3_100])
def test_a_beep(microphone, hz):
    beep = 0.1 * np.sin(2 * np.pi * hz * TIME_S) * np.clip(np.sin(6 * np.pi * TIME_S - 1) * 5, 0, 1)
    samples = plane_wave(beep, unit(50), microphone)
    assert_found(samples, microphone, [unit(50)], 8)  # a tone is read at its band's centre


@pytest.mark.parametrize("microphone", [*ARRAYS, SOLID], ids=[*ARRAYS, "solid"])
def test_two_sources_in_a_simulated_room(microphone):
    acoustics = pytest.importorskip("pyroomacoustics")
    layout = isinstance(microphone, str) and spatial_layout(
        microphone, channels=ARRAYS[microphone][0]
    )
    positions_mm = 1000 * layout.positions_m if layout else microphone
    centre, truths = np.array([2.6, 2.2, 1.2]), [unit(30), unit(-100)]
    room = acoustics.ShoeBox([6, 5, 2.8], RATE, max_order=6, materials=acoustics.Material(0.35))
    room.add_microphone_array((centre + positions_mm / 1000).T)
    for index, truth in enumerate(truths):
        room.add_source(centre + 1.3 * truth, signal=bursts(index, start_s=0.15 + 0.1 * index))
    room.simulate()
    assert_found(room.mic_array.signals.T, positions_mm, truths, 10)


def test_silence_hiss_and_diffuse_noise_have_no_direction():
    rng = np.random.default_rng(0)
    everywhere = normalize(rng.normal(size=(60, 3)))
    diffuse = sum(plane_wave(rng.normal(0, 0.01, RATE), way, "respeaker-hat") for way in everywhere)
    for samples in (0 * diffuse, rng.normal(0, 0.01, diffuse.shape), diffuse):
        assert follow(samples, "respeaker-hat")[0] == []


def test_a_track_keeps_the_waveform_of_its_source():
    _, audio = follow(plane_wave(bursts(0), unit(72), "respeaker-usb"), "respeaker-usb")
    heard, sent = audio[RATE // 2 + 480 :], bursts(0)[RATE // 2 : -480]
    assert np.std(heard - sent) < 0.25 * np.std(sent)


@pytest.mark.parametrize("distance", ["50cm", "250cm"])
@pytest.mark.parametrize(
    ("name", "azimuths", "within_deg"), [("az180", [180], 5), ("az180_az225", [180, 225], 10)]
)
def test_real_respeaker_recordings(name, azimuths, within_deg, distance):
    if "EDGECL_DATA" not in os.environ:
        pytest.skip("set EDGECL_DATA to a folder that holds respeaker/")
    folder = Path(os.environ["EDGECL_DATA"]) / "respeaker"
    samples = resample(*soundfile.read(folder / f"{name}_{distance}.wav"))
    assert_found(samples, folder / "array.toml", [unit(a) for a in azimuths], within_deg)
