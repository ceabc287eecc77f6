from pathlib import Path

import pytest

from edgecl.errors import EdgeclError
from edgecl.outputs.dcase import DcaseFile
from tests.rigs.steps import Heard, play, steps


def test_rows_reach_the_disk_within_half_a_second_and_are_never_revised(tmp_path):
    path, before = tmp_path / "new" / "out.csv", ""
    sounds = [Heard("Dog", range(3, 12), 40.4, -10), Heard("bell", range(11, 14), -90)]
    with DcaseFile(path, ["bell", "cat", "dog "], ["Dog", "bell"]) as output:
        for step in steps(sounds, 14):
            output.write(step)
            now = path.read_text()
            assert now.startswith(before)
            assert ("3,2,1,40,-10\n" in now) or step.time < 0.8
            before = now
    dog = [f"{frame},2,1,40,-10" for frame in range(3, 12)]
    assert before.splitlines() == [*dog, "11,0,2,-90,0", "12,0,2,-90,0", "13,0,2,-90,0"]


def test_sounds_outside_the_class_list_are_named_and_left_out(tmp_path, caplog):
    with DcaseFile(tmp_path / "out.csv", ["dog"], ["dog", "owl"]) as output:
        play(output, [Heard("owl", range(5), 0), Heard(None, range(5), 90)], 6)
    assert (tmp_path / "out.csv").read_text() == ""
    assert "owl" in caplog.text


def test_a_list_that_shares_no_name_with_the_model_is_refused(tmp_path):
    with pytest.raises(EdgeclError, match="None of the model's sounds"):
        DcaseFile(tmp_path / "out.csv", ["dog"], ["owl"])


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_a_message():
    full = DcaseFile(Path("/dev/full"), ["dog"], ["dog"])
    with pytest.raises(EdgeclError, match="No space left"), full:
        play(full, [Heard("dog", range(5), 0)], 6)
