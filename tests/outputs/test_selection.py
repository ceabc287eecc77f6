import json
import subprocess
import sys

import pytest

from edgecl.errors import EdgeclError
from edgecl.outputs.selection import open_outputs
from tests.rigs.steps import AWKWARD_LABELS, Heard, play


def test_json_lines_follow_the_contract_and_keep_labels_as_they_are(capsys):
    with open_outputs(AWKWARD_LABELS, view="json") as outputs:
        play(outputs, [Heard(label, range(2, 5), 40, -5) for label in AWKWARD_LABELS], 6)
    lines = capsys.readouterr().out.splitlines()
    assert all(line.isprintable() for line in lines)
    events = [json.loads(line) for line in lines]
    assert [event["label"] for event in events] == [*AWKWARD_LABELS] * 2
    start = {"type": "start", "id": 1, "time": 0.3, "label": "a/b", "score": 0.9}
    assert events[0] == start | {"azimuth": 40.0, "elevation": -5.0}
    assert (events[-1]["onset"], events[-1]["offset"]) == (0.2, 0.5)


def test_every_chosen_output_gets_the_steps_and_the_new_labels(tmp_path, capsys, caplog):
    classes, reference = tmp_path / "classes.txt", tmp_path / "truth.csv"
    classes.write_text("cat\ndog\n")
    reference.write_text("2,1,0,40,0\n")
    paths = {"dcase": tmp_path / "o.csv", "plot": tmp_path / "o.svg", "save_clips": tmp_path / "c"}
    with open_outputs(
        ["dog"], classes=classes, reference=reference, view="text", **paths
    ) as outputs:
        play(outputs, [Heard("dog", range(2, 3), 40)], 6)
        outputs.set_labels(["dog", "owl"])
    assert "front left" in capsys.readouterr().out
    assert "owl" in caplog.text
    assert paths["dcase"].read_text() == "2,1,1,40,0\n"
    assert "reference" in paths["plot"].read_text()
    assert len(list(tmp_path.glob("c/dog/*.wav"))) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dcase": "old.csv"}, "Add --classes"),
        ({"reference": "old.csv", "classes": "classes.txt"}, "Add --plot"),
        ({"dcase": "old.csv", "classes": "classes.txt", "plot": "a.doc"}, r"\.png"),
        ({"dcase": "scene.wav", "classes": "classes.txt"}, "would overwrite"),
        ({"plot": "old.csv/a.png"}, "Cannot write"),
        (
            {"dcase": "old.csv", "reference": "old.csv", "classes": "classes.txt", "plot": "a.png"},
            "also an input",
        ),
    ],
)
def test_a_mistake_in_the_options_is_named_and_costs_no_file(tmp_path, options, message):
    (tmp_path / "classes.txt").write_text("dog\n")
    (tmp_path / "old.csv").write_text("2,0,0,40,0\n")
    (tmp_path / "scene.wav").write_bytes(b"RIFF")
    paths = {option: tmp_path / name for option, name in options.items()}
    with pytest.raises(EdgeclError, match=message), open_outputs(["dog"], **paths):
        pass
    assert (tmp_path / "old.csv").read_text() == "2,0,0,40,0\n"


def test_plain_output_imports_no_extra_and_no_rich():
    code = (
        "import sys; from edgecl.outputs.selection import open_outputs\n"
        "with open_outputs([], directions=True, live=True, view='text'):\n"
        "    print(*{'rich', 'paho', 'matplotlib'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
