import pickle
from dataclasses import replace

import numpy as np
import pytest
import safetensors.numpy
from hypothesis import given, settings
from hypothesis import strategies as st

import edgecl
from edgecl.model.encoding import encode
from edgecl.model.file import LENGTH_BYTES, read_model, write_model
from tests.rigs.household import RATE, examples

SEEDED = {"derandomize": True, "database": None, "deadline": None}


def flipped(data, place, bit=0):
    changed = bytearray(data)
    changed[place] ^= 1 << bit
    return bytes(changed)


def assert_same(first, second):
    (arrays, description), (other_arrays, other_description) = encode(first), encode(second)
    assert description == other_description
    assert arrays.keys() == other_arrays.keys()
    for name, array in arrays.items():
        assert array.dtype == other_arrays[name].dtype
        np.testing.assert_array_equal(array, other_arrays[name])


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: b"", "truncated"),
        (lambda data: data[:100], "truncated"),
        (lambda data: data[:-1], "truncated"),
        (lambda data: flipped(data, len(data) // 2), "corrupt"),
        (lambda data: data.replace(b"doorbell", b"doorball", 1), "corrupt"),
        (lambda data: data + b"more", "corrupt"),
        (lambda data: data.replace(b'"version":"1"', b'"version":"7"'), "newer edgecl"),
        (lambda data: pickle.dumps({"weights": [1, 2]}), "not an edgecl model"),
        (lambda data: safetensors.numpy.save({"w": np.ones(3)}), "not an edgecl model"),
    ],
)
def test_a_bad_file_is_named_for_what_it_is_and_never_overwritten(model, spoil, message):
    edgecl.rename("bark", "dog", model=model)  # so that there is something to undo
    model.write_bytes(spoilt := spoil(model.read_bytes()))
    for command in (
        lambda: edgecl.info(model),
        lambda: edgecl.learn_task(examples("knock"), label="knock", rate=RATE, model=model),
        lambda: edgecl.forget("doorbell", model=model),
        lambda: edgecl.undo(model=model),
    ):
        with pytest.raises(edgecl.EdgeclError, match=message):
            command()
        assert model.read_bytes() == spoilt


def test_no_flipped_bit_in_the_header_changes_the_model_unnoticed(model):
    original = read_model(model)
    with model.open("r+b", buffering=0) as file:
        length = int.from_bytes(file.read(LENGTH_BYTES), "little")
        file.seek(0)
        header = file.read(LENGTH_BYTES + length)

        @settings(**SEEDED, max_examples=200)
        @given(st.randoms(use_true_random=True), st.integers(0, 7))
        def check(random, bit):
            file.seek(0)
            file.write(flipped(header, random.randrange(len(header)), bit))
            try:
                opened = read_model(model)
            except edgecl.EdgeclError:
                return
            assert_same(opened, original)

        check()


def test_what_is_saved_is_what_is_loaded(taught_model, tmp_path):
    taught = read_model(taught_model)
    names = st.text(min_size=1, max_size=20)

    @settings(**SEEDED, max_examples=10)
    @given(st.lists(names, min_size=2, max_size=2, unique=True), names, st.integers(1, 99))
    def check(labels, task, step):
        stored = {use: x[np.arange(0, len(x), step)] for use, x in taught.examples.items()}
        model = replace(taught, labels=tuple(labels), tasks={task: tuple(labels)}, examples=stored)
        write_model(model, tmp_path / "model")
        assert_same(read_model(tmp_path / "model"), model)

    check()
