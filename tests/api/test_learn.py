import shutil

import numpy as np
import pytest
import soxr

import edgecl
from edgecl import EdgeclError
from tests.rigs.dcase_scenes import AZIMUTHS, CLASSES, scene, write_scenes
from tests.rigs.household import RATE, examples, sequence, write, write_examples


def verdicts(model, *names, **options):
    clips = [examples(name, 1, seed=9)[0] for name in names]
    results = edgecl.classify(clips, model=model, rate=RATE, **options)
    return [result.label if result.known else None for result in results]


def counts(about):
    return {sound.label: sound.examples for sound in about.sounds}


def test_one_class_alone_is_a_model_also_from_stereo_integers_at_another_rate():
    mono = [soxr.resample(x, RATE, 44_100) for x in examples("alarm", 4)]
    stereo = ((np.outer(x, [1, 0]) * 32767).astype(np.int16) for x in mono)
    assert edgecl.learn_task(stereo, label=" alarm", rate=44_100).labels == ("alarm",)
    assert verdicts(None, "alarm", "bark", "drill") == ["alarm", None, None]


def test_a_later_task_adds_sounds_and_examples_and_can_be_undone(model, tmp_path):
    write_examples(tmp_path / "sounds/knock", "knock")
    write_examples(tmp_path / "sounds/Bark ", "bark", 2)
    write_examples(tmp_path / "sounds/noise", "drill", 1)
    before = model.read_bytes()
    learned = edgecl.learn_task(
        tmp_path.glob("s*"), background=tmp_path / "sounds/noise", task="door", model=model
    )
    assert (learned.labels, learned.weakened) == (("bark", "knock"), ())
    assert counts(learned.model) == {"doorbell": 5, "bark": 7, "knock": 3}
    assert learned.model.background_examples == 1
    assert verdicts(model, "doorbell", "bark", "knock") == ["doorbell", "bark", "knock"]
    assert verdicts(model, "doorbell", "knock", task="Door") == [None, "knock"]
    assert edgecl.undo(model=model).labels == ("doorbell", "bark")
    assert model.read_bytes() == before
    assert verdicts(model, "knock") == [None]
    assert edgecl.undo(model=model) == learned.model


def test_adapting_keeps_the_old_sounds(model):
    edgecl.learn_task({"whistle": examples("whistle")}, adapt=True, model=model, rate=RATE)
    assert verdicts(model, "doorbell", "bark", "whistle") == ["doorbell", "bark", "whistle"]


def test_saved_clips_teach_more_examples_and_correct_a_false_alarm(model, tmp_path):
    def score_of_neighbour():
        return edgecl.classify(tmp_path / "wrong", model=model)[0].score

    edgecl.rename("doorbell", "ding/dong", model=model)
    recording = write(tmp_path / "day.wav", sequence("doorbell", "bark"))
    list(edgecl.listen(recording, model=model, save_clips=tmp_path / "clips"))
    shutil.move(tmp_path / "clips/bark", tmp_path / "wrong")
    before = score_of_neighbour()
    learned = edgecl.learn_task(tmp_path / "clips", model=model)
    assert counts(learned.model) == {"ding/dong": 6, "bark": 5}
    assert edgecl.learn_task(background=tmp_path / "wrong", model=model).labels == ()
    assert score_of_neighbour() < 0.9 * before


def test_a_file_that_is_also_in_the_background_goes_with_the_closer_path(tmp_path):
    write_examples(tmp_path / "all/knock", "knock", 2)
    write_examples(tmp_path / "all/knock/wrong", "whistle", 1)
    write_examples(tmp_path / "all/drill", "drill", 1)
    other = write(tmp_path / "other.wav", examples("knock", 1, seed=5)[0])
    background = [tmp_path / "all", tmp_path / "all/knock/wrong"]
    about = edgecl.learn_task(
        [tmp_path / "all/knock", other], label="knock", background=background
    ).model
    assert (counts(about), about.background_examples) == ({"knock": 3}, 2)


def test_labelled_scenes_teach_their_classes(tmp_path):
    edgecl.learn_task(write_scenes(tmp_path, train=3))
    path = write(tmp_path / "new.wav", scene(np.random.default_rng(5))[0])
    ends = [x for x in edgecl.localize(path, format="ambix") if x.type == "end"]
    found = {(x.label, 10 * round(x.azimuth / 10)) for x in ends}
    assert found >= set(zip(CLASSES, AZIMUTHS, strict=True))


def test_forgetting_and_renaming(model):
    about = edgecl.rename("BARK", "dog", model=model)
    assert about.tasks == {"task-1": ("doorbell", "dog")}
    with pytest.raises(EdgeclError, match="already has"):
        edgecl.rename("dog", "Doorbell", model=model)
    assert edgecl.forget("doorbell", model=model).labels == ("dog",)
    assert verdicts(model, "doorbell", "bark") == [None, "dog"]
    edgecl.forget("dog", model=model)
    with pytest.raises(EdgeclError, match="knows no sounds"):
        verdicts(model, "bark")


ONE = examples("bark", 1)[0]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "nothing to learn"),
        ({"label": "dog"}, "needs recordings"),
        ({"source": ONE, "rate": RATE}, "needs a name"),
        ({"source": ONE, "label": "dog"}, "sample rate"),
        ({"source": ONE, "label": " ", "rate": RATE}, "empty"),
        ({"source": ONE, "label": "dog", "rate": RATE, "classes": "x.txt"}, "leave out --classes"),
        ({"source": ONE * np.nan, "label": "dog", "rate": RATE}, "NaN"),
        ({"source": np.stack([ONE, ONE]), "label": "dog", "rate": RATE}, "Transpose"),
        ({"source": {"dog": []}}, "no recordings of 'dog'"),
        ({"mic": True}, "--label NAME or --background"),
        ({"mic": True, "background": True, "examples": 3}, "--seconds"),
        ({"mic": True, "label": "dog", "seconds": float("nan")}, "from 1 to"),
        ({"background": True}, "need --mic"),
    ],
)
def test_mistakes_are_named(model, arguments, message):
    with pytest.raises(EdgeclError, match=message):
        edgecl.learn_task(**arguments, model=model)
