import shutil

import numpy as np
import pytest
import soundfile
from hypothesis import given, settings
from hypothesis import strategies as st

from edgecl.datasets.folder_names import folder_label, folder_name
from edgecl.datasets.recordings import find_labelled
from edgecl.errors import EdgeclError
from edgecl.outputs.clips import Clips
from tests.rigs.steps import AWKWARD_LABELS, Heard, play


def record(folder, sounds, ticks, **options):
    audio = np.random.default_rng(0).uniform(-0.5, 0.5, ticks * 2400).astype(np.float32)
    with Clips(folder, **options) as clips:
        play(clips, sounds, ticks, audio)
    return audio


def test_a_clip_is_the_events_audio_and_only_its_owner_can_read_it(tmp_path):
    folder = tmp_path / "clips"
    audio = record(folder, [Heard("dog", range(80, 90)), Heard("front door", range(85, 99))], 99)
    found = {item.label: item.path for item in find_labelled([folder])}
    assert set(found) == {"dog", "front door"}
    for label, first, last in (("dog", 77, 91), ("front door", 82, 99)):
        samples, rate = soundfile.read(found[label])
        assert rate == 24_000
        np.testing.assert_allclose(samples, audio[first * 2400 : last * 2400], atol=1e-6)
    assert not any(path.stat().st_mode & 0o077 for path in [folder, *folder.rglob("*")])


def test_awkward_labels_stay_inside_the_folder(tmp_path):
    labels = [*AWKWARD_LABELS, "../out", "/", "?" * 100]
    record(tmp_path / "clips", [Heard(label, range(3)) for label in labels], 5)
    assert list(tmp_path.rglob("*.wav")) == list(tmp_path.glob("clips/[!.]*/*.wav"))
    assert len({path.parent for path in tmp_path.rglob("*.wav")}) == len(labels)


def test_clips_are_taught_back_under_their_labels_and_untaught_ones_are_not(tmp_path):
    record(tmp_path, [Heard(label, range(3)) for label in (*AWKWARD_LABELS, None)], 5)
    assert {item.label for item in find_labelled(tmp_path)} == set(AWKWARD_LABELS)
    assert folder_label("mix 50%50") == "mix 50%50"


@settings(derandomize=True, database=None, deadline=None)
@given(st.text(st.sampled_from("a犬 ./\\%2F:\0\n"), min_size=1, max_size=20))
def test_a_folder_name_decodes_to_its_label(label):
    name = folder_name(label)
    assert folder_label(name) == label
    assert not set(name) & set("/\\\0\n")
    assert not name.startswith(".")


def test_the_limit_deletes_the_oldest_clips_across_runs_but_nothing_of_the_users(tmp_path):
    record(tmp_path, [Heard("dog", range(100))], 100, limit_mb=2)
    (first,) = tmp_path.glob("dog/*")
    (tmp_path / "cat").mkdir()
    kept = [tmp_path / "cat" / first.name, tmp_path / "dog" / "0_my_dog.wav"]
    for path in kept:
        shutil.copy(first, path)
    record(tmp_path, [Heard("owl", range(n, n + 90)) for n in (0, 100, 200)], 300, limit_mb=2)
    own = set(tmp_path.glob("*/*")) - set(kept)
    assert all(path.exists() for path in kept)
    assert [path.parent.name for path in own] == ["owl", "owl"]
    assert sum(path.stat().st_size for path in own) <= 2e6


def test_an_endless_sound_keeps_only_its_beginning(tmp_path):
    record(tmp_path, [Heard("pump", range(600))], 600)
    assert [soundfile.info(path).duration for path in tmp_path.glob("pump/*")] == [20]


def test_a_clip_that_cannot_be_saved_does_not_stop_the_others(tmp_path, caplog):
    (tmp_path / "dog").write_text("a file in the way")
    record(tmp_path, [Heard("dog", range(0, 9, 2)), Heard("owl", range(10, 12))], 15)
    assert caplog.text.count("cannot save clips") == 1
    assert len(list(tmp_path.glob("owl/*.wav"))) == 1


def test_a_bad_folder_or_limit_is_refused_at_the_start(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(EdgeclError, match="Cannot write"):
        record(tmp_path / "file", [], 1)
    with pytest.raises(EdgeclError, match="at least 2 MB"):
        record(tmp_path, [], 1, limit_mb=float("nan"))
