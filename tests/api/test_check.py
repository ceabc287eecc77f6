import numpy as np
import pytest
import soundfile

from edgecl.api.check import check
from edgecl.errors import EdgeclError
from edgecl.spatial.mounting import Mounting
from tests.rigs.sound_fields import ARRAYS, RATE, claps, plane_wave, unit
from tests.rigs.virtual_microphone import VirtualMicrophone

ROUGHLY_RIGHT = [unit(6, 20), unit(82, 15), unit(40, 70)]  # as a person would place them


@pytest.fixture
def judge(tmp_path):
    def run(samples, format, **options):
        soundfile.write(tmp_path / "claps.wav", samples, RATE, subtype="FLOAT")
        return check(tmp_path / "claps.wav", format=format, **options)

    return run


@pytest.mark.parametrize("format", ["ambix", "fuma", "n3d", "a-format", *ARRAYS])
def test_a_sound_set_up_passes(judge, format):
    result = judge(claps(format, ROUGHLY_RIGHT), format)
    assert result.problem is None
    assert [clap.azimuth for clap in result.claps[:2]] == pytest.approx([6, 82], abs=5)
    assert (result.claps[0].elevation is None) == (format in ARRAYS)


@pytest.mark.parametrize(
    ("true", "given"),
    [
        ("fuma", "ambix"),
        ("ambix", "fuma"),
        ("n3d", "ambix"),
        ("a-format", "ambix"),
        ("ambix", "a-format"),
        ("respeaker-hat", "ambix"),
    ],
)
def test_a_wrong_format_is_named(judge, true, given):
    result = judge(claps(true, ROUGHLY_RIGHT), given)
    assert (result.problem, result.format, result.mounting) == ("format", true, Mounting())
    assert f"--format {true}" in result.message


@pytest.mark.parametrize(
    ("format", "order", "named"),
    [
        ("ambix", [0, 3, 2, 1], "1 and 3"),
        ("ambix", [1, 0, 2, 3], "0 and 1"),
        ("a-format", [0, 2, 1, 3], "1 and 2"),
        ("respeaker-usb", [0, 2, 1, 3, 4, 5], "1 and 2"),
        ("uma-8", [0, 1, 5, 3, 4, 2, 6, 7], "2 and 5"),
    ],
)
def test_swapped_channels_are_named(judge, format, order, named):
    result = judge(claps(format, ROUGHLY_RIGHT)[:, order], format)
    assert (result.problem, named in result.message) == ("swapped", True)


@pytest.mark.parametrize(("gain", "problem"), [(0, "silent"), (-1, "inverted")])
@pytest.mark.parametrize("format", ["ambix", "respeaker-hat"])
def test_a_bad_cable_is_named(judge, format, gain, problem):
    result = judge(claps(format, ROUGHLY_RIGHT) * [1, gain, 1, 1], format)
    assert (result.problem, "Channel 1 " in result.message) == (problem, True)


@pytest.mark.parametrize("format", ["ambix", "xvf3800"])
@pytest.mark.parametrize(
    ("seen", "yaw", "upside_down"),
    [
        ([unit(-60), unit(30), unit(0, 90)], 60, False),
        ([unit(0), unit(-90), unit(0, -90)], 0, True),
        ([unit(-135), unit(135), unit(0, -90)], -135, True),
    ],
)
def test_the_mounting_that_it_advises_then_passes(judge, format, seen, yaw, upside_down):
    samples = claps(format, seen)
    result = judge(samples, format)
    assert (result.problem, result.mounting) == ("mounting", Mounting(yaw, upside_down))
    assert f"--yaw {yaw}{' --upside-down' * upside_down}." in result.message
    assert judge(samples, format, yaw=yaw, upside_down=upside_down).problem is None


def test_a_line_of_microphones(judge, tmp_path):
    line = [[0, y, 0] for y in (-60, -20, 20, 60)]
    (tmp_path / "bar.toml").write_text(f"positions_mm = {line}")
    samples = claps(line, [unit(0), unit(90)])
    assert judge(samples, tmp_path / "bar.toml").problem is None
    assert judge(samples[:, ::-1], tmp_path / "bar.toml").problem == "mounting"


def test_claps_from_one_place_explain_nothing(judge):
    assert judge(claps("ambix", [unit(40, 30)] * 3), "ambix").problem == "unclear"


@pytest.mark.parametrize(("count", "message"), [(1, "only 1 clap"), (4, "more than 3")])
def test_the_wrong_number_of_claps(judge, count, message):
    with pytest.raises(EdgeclError, match=message):
        judge(claps("ambix", [unit(0)] * count), "ambix")


def test_a_motor_that_starts_is_not_a_clap(judge):
    motor = np.random.default_rng(0).normal(0, 0.1, 2 * RATE) * (np.arange(2 * RATE) > RATE // 2)
    with pytest.raises(EdgeclError, match="no claps"):
        judge(plane_wave(motor, unit(0), "ambix"), "ambix")


def test_it_guides_a_person_at_the_microphone(monkeypatch):
    requests = []
    with VirtualMicrophone(rate=RATE) as mic:
        mic.activate(monkeypatch)

        def obey(request):
            mic.play(
                claps("fuma", [ROUGHLY_RIGHT[len(requests)]])[RATE // 5 : -RATE // 5], wait=False
            )
            requests.append(request)

        result = check(format="ambix", device=mic.name, say=obey)
    assert [
        word in text for word, text in zip(("front", "left", "above"), requests, strict=True)
    ] == [True] * 3
    assert (result.problem, result.format) == ("format", "fuma")
