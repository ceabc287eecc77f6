import numpy as np
import pytest
import soundfile
from pyroomacoustics.experimental import measure_rt60

from edgecl.datasets.dcase import find_scenes, read_classes, read_labels
from edgecl.spatial.directions import angle_deg, normalize, to_vector
from firmware_sim.acoustics import Acoustics
from firmware_sim.scenario import Microphone, Room, Scenario, Source
from firmware_sim.scene import render, write_dcase

DRY, CENTRE = Room((8, 8, 6), rt60_s=0, noise_db=-100), (4, 4, 3)
NOISE = np.random.default_rng(0).standard_normal(12_000)


def heard(format, offset_m):
    acoustics = Acoustics(DRY, Microphone(CENTRE, format))
    return acoustics.to_channels(acoustics.play(NOISE, tuple(np.add(CENTRE, offset_m))))


@pytest.mark.parametrize(("azimuth", "elevation"), [(61, 20), (-150, -35)])
def test_ambisonic_gains_are_those_of_the_format(azimuth, elevation):
    x, y, z = direction = to_vector(azimuth, elevation)
    for format, gains in (("ambix", [1, y, z, x]), ("fuma", [0.5**0.5, x, y, z])):
        channels = heard(format, 2 * direction)
        measured = channels[:, 0] @ channels / (channels[:, 0] @ channels[:, 0])
        np.testing.assert_allclose(measured, np.divide(gains, gains[0]), atol=0.01)


def test_an_array_hears_the_near_side_first_and_half_as_loud_at_two_metres():
    channels = heard("respeaker-usb", (0, 2, 0))
    right, left = channels[:, 2], channels[:, 4]  # 64 mm apart, which is 4.5 samples
    assert np.correlate(right, left[20:-20]).argmax() - 20 in (4, 5)
    assert left.std() == pytest.approx(0.5, rel=0.05)
    assert not channels[:, [0, 5]].any()


def test_the_room_rings_about_as_long_as_asked():
    acoustics = Acoustics(Room((5, 4, 3), rt60_s=0.3), Microphone((2, 1.7, 1.2), "mono"))
    response = acoustics.play(np.eye(9)[0], (4, 3, 1.6))[:, 0]
    assert measure_rt60(response, 24_000, decay_db=30) == pytest.approx(0.3, rel=0.3)


def test_dcase_labels_point_where_a_moving_sound_is_and_keep_their_class_numbers(tmp_path):
    walk = Source(at_s=1, sound="fan", seconds=2, position_m=(6, 6, 3), to_m=(6, 2, 4))
    soundfile.write(tmp_path / "pump.wav", NOISE / 9, 48_000)
    pump = Source(file=tmp_path / "pump.wav", label="pump, old", position_m=(1, 4, 3))
    for name, sources in (("a", (walk,)), ("b", (pump, walk))):
        scene = render(Scenario(4, DRY, Microphone(CENTRE, "a-format"), source=sources))
        write_dcase(scene, tmp_path, name=name, split="test")
    assert read_classes(tmp_path / "classes.txt") == ["fan", "pump, old"]
    scene = find_scenes(tmp_path, "test")[1]
    labels, audio = read_labels(scene.labels), soundfile.read(scene.audio)[0]
    assert labels.frames.tolist() == [0, 1, 2, *range(10, 30)]
    assert labels.classes.tolist() == [1] * 3 + [0] * 20
    intensity = (audio[:, :1] * audio[:, [3, 1, 2]]).reshape(40, -1, 3).sum(axis=1)
    assert angle_deg(normalize(intensity[labels.frames]), labels.directions).max() < 6
