import pytest

from edgecl.datasets.recordings import find_audio, find_labelled
from edgecl.errors import EdgeclError


def make(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()


def found(root, *names, **options):
    files = find_labelled([root / name for name in names], **options)
    return [(file.path.relative_to(root).as_posix(), file.label) for file in files]


def test_class_folders_as_people_keep_them(tmp_path, caplog):
    make(tmp_path, "Dog/A.WAV", "Dog/2024/b.mp3", "dog /c.m4a", "Tu\u0308r/犬.flac", "stray.wav")
    make(tmp_path, ".DS_Store", "Dog/._A.WAV", "Dog/notes.txt", "__MACOSX/x.wav", "empty/a.txt")
    (tmp_path / "Dog/loop").symlink_to(tmp_path)
    assert found(tmp_path, ".") == [
        ("Dog/2024/b.mp3", "Dog"),
        ("Dog/A.WAV", "Dog"),
        ("Tu\u0308r/犬.flac", "Tür"),
        ("dog /c.m4a", "Dog"),
    ]
    assert "stray.wav" in caplog.text
    assert "empty'" in caplog.text


def test_files_and_folders_under_one_label_count_once(tmp_path):
    make(tmp_path, "a/1.wav", "a/1.m4a", "a/2.wav", "a/2.converted.wav", "odd.name")
    files = found(tmp_path, "a", "a/1.wav", "odd.name", label=" bell")
    assert files == [(name, "bell") for name in ("a/1.wav", "a/2.converted.wav", "odd.name")]


@pytest.mark.parametrize(
    "text",
    [
        "file,label\nclips/a.wav,Dog\nclips/é.wav,dog \n",
        "My sounds;;\n\n Label ;note;FILE\nDog;x, y;clips\\a.wav\n;;\ndog;;CLIPS\\E\u0301.WAV",
        "filename\tclass\nC:\\Users\\me\\clips\\a.wav\tDog\n.\\clips\\é.wav\tDOG\n",
        "file,label\nclips/a.wav,Dog\nfile,label\nclips/é.wav,dog\nclips/a.wav,dog\n",
    ],
)
def test_tables_as_spreadsheets_save_them(tmp_path, text):
    make(tmp_path, "clips/a.wav", "clips/é.wav")
    (tmp_path / "T.CSV").write_text(text, encoding="utf-8-sig", newline="\r\n")
    assert found(tmp_path, "T.CSV") == [("clips/a.wav", "Dog"), ("clips/é.wav", "Dog")]


def test_one_bad_row_does_not_waste_a_table(tmp_path, caplog):
    (tmp_path / "t.csv").write_text("file,label\nunlabelled.wav,\ngone.wav,dog\n")
    assert found(tmp_path, "t.csv") == [("gone.wav", "dog")]
    assert "line 2" in caplog.text


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a.wav,dog\n", "no header row"),
        ("file,label\n", "no row"),
        ("file,label\nbark, loud.wav,dog\n", "line 2 has 3 cells"),
        ("file,label,Label\na.wav,dog,cat\n", "two columns"),
        (f"file,label\na.wav,{'x' * 200}\n", "line 2: The label"),
    ],
)
def test_table_mistakes(tmp_path, text, message):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(EdgeclError, match=message):
        found(tmp_path, "t.csv")


@pytest.mark.parametrize(
    ("name", "label", "message"),
    [
        ("gone", None, "No such file"),
        ("flat", None, "--label"),
        ("flat/a.wav", None, "--label"),
        ("t.csv", "dog", "Leave out --label"),
        ("t.xlsx", None, "CSV UTF-8"),
        ("notes", None, "no audio files"),
    ],
)
def test_wrong_paths(tmp_path, name, label, message):
    make(tmp_path, "flat/a.wav", "t.csv", "t.xlsx", "notes/a.txt")
    with pytest.raises(EdgeclError, match=message):
        found(tmp_path, name, label=label)


def test_find_audio_looks_at_any_depth(tmp_path):
    make(tmp_path, "b.ogg", "a/deep/c.opus", "a/.hidden/d.wav")
    assert find_audio(tmp_path) == [tmp_path / "a/deep/c.opus", tmp_path / "b.ogg"]
