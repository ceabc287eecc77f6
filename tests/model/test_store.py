import multiprocessing
import os
import resource
import shutil
import signal
import sys
from itertools import count

import pytest

import edgecl
from edgecl.model.store import ModelStore
from tests.rigs.command import Running, run
from tests.rigs.household import write_examples

STEPS = ("open", "os.rename", "os.chmod", "os.mkdir", "os.remove", "os.rmdir")


def exit_code(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join()
    return child.exitcode


def second_label(path):
    return edgecl.info(path).labels[1]


def test_a_kill_at_any_step_of_a_save_leaves_the_old_model_or_the_new(model):
    store, found = ModelStore(model), set()
    edgecl.rename("bark", "old", model=model)
    versions = {path: path.read_bytes() for path in (model, store.previous)}
    for last in count():

        def save_until_killed(last=last):
            steps = count()

            def watch(event, _):
                if event in STEPS and next(steps) == last:
                    os.kill(os.getpid(), signal.SIGKILL)

            sys.addaudithook(watch)
            edgecl.rename("old", "new", model=model)

        for path, data in versions.items():
            path.write_bytes(data)
        shutil.rmtree(model.parent / f".{model.name}.saving", ignore_errors=True)
        code = exit_code(save_until_killed)
        if code != -signal.SIGKILL:
            break
        found.add((second_label(model), second_label(store.previous)))
    assert code == 0
    assert found == {("old", "bark"), ("old", "old"), ("new", "old")}


@pytest.mark.parametrize("share", [0.001, 0.9])
def test_a_kill_in_the_middle_of_writing_leaves_the_old_model_and_no_lasting_litter(model, share):
    def save_until_killed():
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (int(share * model.stat().st_size),) * 2)
        edgecl.rename("bark", "dog", model=model)

    assert exit_code(save_until_killed) == -signal.SIGXFSZ
    assert edgecl.rename("bark", "hound", model=model).labels == ("doorbell", "hound")
    assert {path.suffix for path in model.parent.iterdir()} == {model.suffix, ".previous", ".lock"}


def test_a_disk_without_room_gives_a_message_and_leaves_the_model(model):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    before = model.read_bytes()
    done = run("rename", "bark", "dog", "--model", model, preexec_fn=limit, status=1)
    assert "Cannot save the model" in done.stderr
    assert model.read_bytes() == before
    assert {path.suffix for path in model.parent.iterdir()} == {model.suffix, ".lock"}


def test_two_teachers_at_once_are_told_to_wait_and_both_take_effect(model, tmp_path):
    def teacher(name):
        files = write_examples(tmp_path / name, name, 2)
        return Running("learn-task", *files, "--label", name, "--model", model)

    with ModelStore(model).locked():
        first, second = teacher("knock"), teacher("alarm")
        first.wait_for_message("Waiting")
        second.wait_for_message("Waiting")
    assert (first.finish(), second.finish()) == (0, 0)
    assert set(edgecl.info(model).labels) == {"doorbell", "bark", "knock", "alarm"}


def test_only_its_owner_can_read_a_saved_model_and_a_link_stays_a_link(model, tmp_path):
    model.chmod(0o644)
    (link := tmp_path / "link").symlink_to(model)
    edgecl.rename("bark", "dog", model=link)
    assert link.is_symlink()
    assert second_label(model) == "dog"
    assert {path.stat().st_mode & 0o777 for path in model.parent.iterdir()} == {0o600}


def test_undo_brings_back_a_model_that_was_moved_away(model):
    edgecl.rename("bark", "dog", model=model)
    model.unlink()
    assert edgecl.undo(model=model).labels == ("doorbell", "bark")
