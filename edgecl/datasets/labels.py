"""The names of sounds, as people type them."""

import unicodedata

from edgecl.errors import EdgeclError

MAX_LABEL_LENGTH = 100  # longer than any name; a sentence here is the wrong column of a table
INVISIBLE = dict.fromkeys(map(ord, "\u200b\u2060\ufeff\u00ad\u200e\u200f"))  # pasted with text
JOINERS = "\u200c\u200d"  # part of Persian and Indic words, and of emoji


def clean_label(text: str) -> str:
    """Return a label as it is stored: composed (NFC), trimmed, with single spaces."""
    if not isinstance(text, str):
        raise EdgeclError(f"The label {text!r} is not text. Give the sound's name as a string.")
    label = _tidy(text)
    if not label:
        raise EdgeclError("A label is empty. Give the sound a name, such as 'doorbell'.")
    if len(label) > MAX_LABEL_LENGTH:
        raise EdgeclError(
            f"The label {label[:30]!r}... has {len(label)} characters, but the limit is "
            f"{MAX_LABEL_LENGTH}. Choose a shorter name."
        )
    if any(unicodedata.category(character) == "Cs" for character in label):
        raise EdgeclError(f"The label {label!r} is not valid UTF-8. Rename or retype it.")
    return label


def label_key(text: str) -> str:
    """Return what two spellings of one label, such as `Dog` and `dog `, have in common."""
    return unicodedata.normalize("NFKC", _tidy(text)).casefold()


def printable(text: str) -> str:
    """Return `text` with control codes spelled out, so that a terminal shows and ignores them."""
    return "".join(c if c.isprintable() or c in JOINERS else repr(c)[1:-1] for c in text)


def _tidy(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text.translate(INVISIBLE)).split())
