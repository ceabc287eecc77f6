from pathlib import Path

import pytest

from edgecl.datasets.clip_sets import Clip
from edgecl.errors import EdgeclError
from edgecl.evaluation.protocols.clip_tasks import PROTOCOLS, ClassOrder, load_clips
from tests.rigs.clip_sets import esc50_tree

ESC50 = PROTOCOLS["esc50"]
CLIPS = [Clip(Path(f"{n}-{fold}"), f"c{n}", fold) for n in range(50) for fold in range(1, 6)]


def test_tasks_share_out_the_classes_and_keep_training_and_test_folds_apart():
    order, taught = ClassOrder(ESC50, CLIPS, seed=0), []
    for task in order.tasks:
        train, test = ([CLIPS[i] for i in part] for part in (order.train(task), order.test(task)))
        assert {clip.fold for clip in train} == {1, 2, 3}
        assert {clip.fold for clip in test} == {5}
        taught.append({clip.label for clip in train})
        assert {clip.label for clip in test} == taught[-1]
    assert [len(labels) for labels in taught] == [30, 5, 5, 5, 5]
    assert len(set().union(*taught)) == 50


def test_the_seed_alone_decides_the_order():
    labels = ClassOrder(ESC50, CLIPS, 1).labels
    assert labels == ClassOrder(ESC50, CLIPS[::-1], 1).labels != ClassOrder(ESC50, CLIPS, 2).labels


@pytest.mark.parametrize(
    ("tree", "message"),
    [({"classes": 10}, "10 classes, but ESC-50 has 50"), ({"folds": [1]}, "no test clip")],
)
def test_part_of_a_data_set_is_refused(tmp_path, tree, message):
    with pytest.raises(EdgeclError, match=message):
        load_clips(esc50_tree(tmp_path, **tree), ESC50)
