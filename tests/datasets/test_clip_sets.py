import os
from collections import Counter
from pathlib import Path

import pytest

from edgecl.datasets.clip_sets import ESC50, URBANSOUND8K, Clip, read_clips
from edgecl.errors import EdgeclError
from tests.rigs.clip_sets import esc50_tree, urbansound8k_tree


def test_urbansound8k_keeps_its_audio_by_fold(tmp_path):
    clips = read_clips(urbansound8k_tree(tmp_path, seconds=0.05), URBANSOUND8K)
    assert len(clips) == 30
    assert Clip(tmp_path / "audio/fold10/10-3-0-0.wav", "beep_3", 10) in clips


def test_a_table_sorted_and_saved_by_a_spreadsheet_reads_the_same(tmp_path):
    clips = read_clips(esc50_tree(tmp_path, classes=3), ESC50)
    assert Clip(tmp_path / "audio/5-100-A-2.wav", "beep_2", 5) in clips
    table = tmp_path / ESC50.table
    header, *rows = table.read_text().replace(",", ";").splitlines()
    table.write_bytes("\r\n".join([header, *rows[::-1], ""]).encode("utf-8-sig"))
    assert read_clips(tmp_path, ESC50) == clips


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("category", "kind", "needs a header with filename, fold, category"),
        ("0.wav,5", "0.wav,6", "line 3: .* fold from 1 to 5"),
        (",5,0,beep_0,False,100,A", "", "line 3: .* a class"),
        ("5-100-A-0", "1-100-A-0", "line 3: .* repeated"),
        ("5-100-A-0", "gone", "line 3: there is no .*gone.wav"),
    ],
)
def test_a_faulty_table_is_refused_with_its_line(tmp_path, old, new, message):
    table = esc50_tree(tmp_path, classes=1) / ESC50.table
    table.write_text(table.read_text().replace(old, new))
    with pytest.raises(EdgeclError, match=message):
        read_clips(tmp_path, ESC50)


def test_the_wrong_folder_is_told_what_the_right_one_holds(tmp_path):
    with pytest.raises(EdgeclError, match=r"holds metadata/UrbanSound8K\.csv"):
        read_clips(tmp_path, URBANSOUND8K)


@pytest.mark.skipif("EDGECL_DATA" not in os.environ, reason="EDGECL_DATA is not set")
def test_the_real_esc50_has_eight_clips_of_each_class_in_each_fold():
    clips = read_clips(Path(os.environ["EDGECL_DATA"]) / "esc50", ESC50)
    assert list(Counter((clip.label, clip.fold) for clip in clips).values()) == [8] * 250
