import fcntl
import os
import shutil

import numpy as np
import pytest

import edgecl
from edgecl.audio.clock import SAMPLE_RATE
from edgecl.teaching.demo_sounds import SOUNDS


@pytest.fixture(autouse=True)
def _own_data_folder(tmp_path_factory, monkeypatch):
    """No test sees the user's default model, or another test's."""
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))


@pytest.fixture(scope="session", autouse=True)
def _own_data_folder_for_wider_fixtures(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_DATA_HOME", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture(scope="session")
def taught_model(tmp_path_factory):
    """The path of a model that knows "doorbell" and "bark". Read it; to change it, use `model`."""
    folder = tmp_path_factory.getbasetemp()
    if "PYTEST_XDIST_WORKER" in os.environ:
        folder = folder.parent  # which the workers of one run share
    path = folder / "taught.safetensors"
    with (folder / "taught.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not path.exists():
            rng = np.random.default_rng(0)
            lesson = {name: [SOUNDS[name](rng) for _ in range(5)] for name in ("doorbell", "bark")}
            edgecl.learn_task(lesson, model=path, rate=SAMPLE_RATE)
    return path


@pytest.fixture
def model(taught_model, tmp_path_factory):
    """A copy of `taught_model`, alone in its folder, that a test may change."""
    return shutil.copy(taught_model, tmp_path_factory.mktemp("model") / "model.safetensors")
