import numpy as np
import pytest

from edgecl.datasets.dcase import find_scenes, is_scene_folder, read_classes, read_labels
from edgecl.errors import EdgeclError
from tests.rigs.dcase_scenes import write_scenes

# Class 1 on the left in frame 3, and class 0 ahead and 30 degrees up in frame 4.
DIRECTIONS = [[0, 1, 0], [0.866, 0, 0.5]]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "file.csv").write_bytes(text.encode())
        return tmp_path / "file.csv"

    return save


@pytest.mark.parametrize(
    "text",
    [
        "3,1,0,90,0\n4,0,0,0,30\n",
        "\ufeff3;1;0;90,0;0\r\n;;;;\r\n4;0;0;0;30,0\r\n",
        "Take 2\n\nFrame,Class index,Source,Azimuth (deg),Elevation (deg)\n3,1,0,90,0\n4,0,0,0,30",
        ",3.0,1.0,7,−270,0,\n,4.0,0.0,-1,0,30,\n",
        "3,1,0,0,0.6,0\n4,0,0,0.866,0,0.5\n",
        "3,1,0,90,0,150\n4,0,0,0,30,212\n",
        "3,1,0,0,0.6,0,1.5\n4,0,0,0.866,0,0.5,2.1\n",
        "class,frame,azimuth,elevation,distance,note\n1,3,90,0,2,far\n0,4,0,30,1,\n",
    ],
    ids=["polar", "excel", "header", "floats", "cartesian", "cm", "cartesian-m", "named-2024"],
)
def test_every_form_gives_the_same_rows(saved, text):
    labels = read_labels(saved(text))
    assert (labels.frames.tolist(), labels.classes.tolist()) == ([3, 4], [1, 0])
    np.testing.assert_allclose(labels.directions, DIRECTIONS, atol=1e-3)


@pytest.mark.parametrize(
    ("text", "columns"),
    [
        ("3,1,90,0,150\n4,0,0,30,212", "frame,class,azimuth,elevation,distance"),
        ("3,1,90,0,2\n4,0,0,30,1", "frame,class,azimuth,elevation,distance"),
        ("3,1,-270,0,80\n4,0,0,30,60", "frame,class,azimuth,elevation,distance"),
        ("3,1,0,90,0,1.5\n4,0,0,0,30,2", "frame,class,track,azimuth,elevation,distance"),
        ("3,1,90,0\n4,0,0,30", "frame,class,azimuth,elevation"),
    ],
)
def test_doubtful_columns_are_refused_until_named(saved, text, columns):
    with pytest.raises(EdgeclError, match=columns):
        read_labels(saved(text))
    directions = read_labels(saved(text), columns=columns).directions
    np.testing.assert_allclose(directions, DIRECTIONS, atol=1e-3)


@pytest.mark.parametrize("text", ["3,1,0,0,0,1.5", "3,1,0,10,1.5"])
def test_a_source_ahead_with_a_distance_in_metres_is_not_misread(saved, text):
    with pytest.raises(EdgeclError, match="distance"):
        read_labels(saved(text))


def test_vectors_that_lost_a_column_are_not_read_as_degrees(saved):
    with pytest.raises(EdgeclError, match="do not show which is which"):
        read_labels(saved("3,1,0,0.6,-0.4,\n"))


def test_event_ids_are_tracks(saved):
    assert read_labels(saved("3,1,57,40,15\n")).tracks.tolist() == [57]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("4,dog,0,0,0", "line 2: 'dog' is not a number"),
        ("4,0,0,nan,0", "line 2: 'nan' is not a number"),
        ("4,0,0,,0", "line 2: '' is not a number"),
        ("4,0,0,0", "line 2 has 4 values"),
        ("0.4,0,0,0,0", "line 2: the frame is 0.4"),
        ("1e30,0,0,0,0", "line 2: the frame is 1e"),
        ("4,-1,0,0,0", "line 2: the class is -1"),
        ("4,2,0,0,0", "line 2: the class is 2, but the class list has 2"),
        ("4,0,0,0,120", "line 2: the elevation is 120"),
    ],
)
def test_a_bad_row_is_named(saved, row, message):
    with pytest.raises(EdgeclError, match=message):
        read_labels(saved(f"3,1,0,90,0\n{row}\n"), class_count=2)


@pytest.mark.parametrize(
    "text",
    [
        'dog\n"Man, speaking"\ncat\n',
        '\ufeffClass\r\n dog \r\n"Man, speaking"\r\ncat,,\r\n\r\n',
        "0;dog\n1;Man, speaking\n2;cat\n",
        "Sounds\n\nClass name;Note;ID\ndog;loud;0\nMan, speaking;;1\ncat;;2\n",
    ],
)
def test_class_lists(saved, text):
    assert read_classes(saved(text)) == ["dog", "Man, speaking", "cat"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no classes"),
        ("dog\nDog\n", "line 2 repeats"),
        ("1,dog\n2,cat\n", "class 0 is due"),
        ("Our sounds\n\ndog\ncat\n", "may be a title"),
        ("dog,cat\n", "one name a line"),
        ("index\n0\n1\n", "none of names"),
    ],
)
def test_class_lists_that_would_shift_indices_are_refused(saved, text, message):
    with pytest.raises(EdgeclError, match=message):
        read_classes(saved(text))


def test_a_title_above_bare_rows_is_skipped_but_a_damaged_first_row_is_not(saved):
    assert read_labels(saved("Room 1,2021\n\n10,0,0,40,-5\n")).frames.tolist() == [10]
    with pytest.raises(EdgeclError, match="line 1"):
        read_labels(saved("n/a,0,0,40,-5\n10,0,0,40,-5\n"))


def test_scenes_are_paired_by_split(tmp_path):
    root = write_scenes(tmp_path, ticks=15, **{"train-sony": 1, "train-tau": 1, "test": 1})
    (root / "foa_dev/dev-test/._test_room1_mix0.wav").write_bytes(b"resource fork")
    assert is_scene_folder(root)
    assert not is_scene_folder(root / "clips")
    assert [len(find_scenes(root, split)) for split in ("train", "dev-test", None)] == [2, 1, 3]
    assert all(scene.audio.stem == scene.labels.stem for scene in find_scenes(root))
    with pytest.raises(EdgeclError, match="splits are: dev-test, dev-train-sony"):
        find_scenes(root, "val")
    find_scenes(root, "test")[0].labels.unlink()
    with pytest.raises(EdgeclError, match="has no labels"):
        find_scenes(root)
