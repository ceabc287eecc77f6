import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgecl.datasets.labels import clean_label, label_key, printable
from edgecl.errors import EdgeclError


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("Dog", "dog "),
        ("Tür", "TU\u0308R"),
        ("door bell", "door\u00a0 bell\u200b"),
        ("ß", "SS"),
        ("\uff24og", "dog"),
    ],
)
def test_spellings_of_one_label(first, second):
    assert label_key(first) == label_key(second)


def test_labels_keep_their_case_and_punctuation():
    assert clean_label(' Cafe\u0301 "A/B" #1+ ') == 'Café "A/B" #1+'
    assert label_key("café") != label_key("cafe")


@pytest.mark.parametrize("text", ["", " \t", "\ufeff", "x" * 101, "caf\udce9", 7])
def test_unusable_labels(text):
    with pytest.raises(EdgeclError, match="label"):
        clean_label(text)


def test_escape_codes_are_shown_and_other_text_is_left_alone():
    assert printable("\x1b[2J犬 é\n\u202e") == r"\x1b[2J犬 é\n\u202e"


@settings(derandomize=True, max_examples=50)
@given(st.text(st.sampled_from([chr(code) for code in range(256)])))
def test_no_control_code_reaches_a_terminal(text):
    assert not any(ord(c) < 32 or 127 <= ord(c) < 160 for c in printable(text))
