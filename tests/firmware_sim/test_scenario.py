import pytest

from edgecl.errors import EdgeclError
from firmware_sim.scenario import find_scenario, read_scenario
from firmware_sim.scene import render

VALID = """
seconds = 5
[room]
size_m = [5, 4, 3]
rt60_s = 0
[microphone]
position_m = [2, 2, 1]
[[teach]]
sound = "knock"
[[source]]
sound = "bark"
position_m = [4, 2, 1]
"""


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("seconds = 5", "", "`seconds` is missing"),
        ("seconds = 5", "seconds = nan", "`seconds` is nan"),
        ("seconds = 5", "seconds = true", "`seconds` is True, but must be a number"),
        ("seconds = 5", "seconds = 1e9", "`seconds` is 1000000000.0, but must be from 0.1 to 600"),
        ("seconds = 5", "seconds = ", "line 2"),
        ("seconds = 5", 'seconds = 5\nmodel = "."', "`model`: Cannot read"),
        ("seconds = 5", 'seconds = 5\nmodel = "scenario.toml"', "scenario.toml' is not an edgecl"),
        ("rt60_s = 0", "rt60 = 0", "`room.rt60` is not a known key. The nearest is `rt60_s`"),
        ("rt60_s = 0", "rt60_s = 0.01", "`room.rt60_s` is shorter"),
        ("rt60_s = 0", "rt60_s = 3", "`room.rt60_s` can be at most"),
        ("[5, 4, 3]", "[5, 4]", "`room.size_m` is [5, 4], but must be [x, y, z]"),
        ("[5, 4, 3]", '[5, "4", 3]', "`room.size_m[2]`"),
        ("[2, 2, 1]", "[2, 2, 3]", "`microphone.position_m`"),
        ("[2, 2, 1]", '[2, 2, 1]\nformat = "ambi"', "`microphone.format`"),
        ("[2, 2, 1]", '[2, 2, 1]\nformat = "absent.toml"', "`microphone.format`"),
        ("[[teach]]", "[teach]", "each headed [[teach]]"),
        ('[[teach]]\nsound = "knock"', "", "`teach` is missing"),
        ('"knock"', '"knok"', "`teach[1].sound`"),
        ('"knock"', '"knock"\nlabel = " "', "`teach[1].label`"),
        ('"knock"', '"knock"\nat_s = 5', "`teach[1].at_s`"),
        ('sound = "bark"', "", "`source[1]` needs either"),
        ('sound = "bark"', 'file = "absent.wav"', "`source[1].file`"),
        ('sound = "bark"', 'file = "scenario.toml"', "`source[1]`: "),
        ("[4, 2, 1]", "[6, 2, 1]", "`source[1].position_m` is [6, 2, 1], which is not inside"),
        ("[4, 2, 1]", "[4, 2, 1]\nto_m = [1, 2, 1]", "from the microphone"),
        (
            "[[source]]",
            '[[fault]]\nkind = "fire"\nat_s = 1\nseconds = 1\n[[source]]',
            "`fault[1].kind`",
        ),
        (
            "[[source]]",
            '[[fault]]\nkind = "power-cut"\nat_s = 1\nseconds = 1\n[[source]]',
            "`fault[1].at_s`",
        ),
    ],
)
def test_a_mistake_names_its_key(tmp_path, old, new, message):
    path = tmp_path / "scenario.toml"
    path.write_text(VALID.replace(old, new))
    with pytest.raises(EdgeclError) as error:
        render(read_scenario(path))
    assert message in str(error.value)


def test_a_file_saved_on_windows_reads_the_same(tmp_path):
    (tmp_path / "a.toml").write_text(VALID)
    (tmp_path / "b.toml").write_text(VALID, encoding="utf-8-sig", newline="\r\n")
    assert read_scenario(tmp_path / "a.toml") == read_scenario(tmp_path / "b.toml")


def test_names_may_have_capitals(tmp_path):
    text = VALID.replace("[2, 2, 1]", '[2, 2, 1]\nformat = "AmbiX"').replace("bark", "Bark")
    (tmp_path / "a.toml").write_text(text + '[[fault]]\nkind = "Unplug"\nat_s = 1\nseconds = 1')
    scenario = read_scenario(tmp_path / "a.toml")
    assert (scenario.microphone.format, scenario.fault[0].kind) == ("ambix", "unplug")
    assert [truth.label for truth in render(scenario).truths] == ["Bark"]


def test_an_unknown_name_lists_the_shipped_scenarios():
    with pytest.raises(EdgeclError, match="home, robot, workshop"):
        find_scenario("garden")
