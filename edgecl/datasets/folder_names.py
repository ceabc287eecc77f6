"""A label as the name of a class folder, and back."""

import hashlib
import re
from urllib.parse import quote, unquote

UNTAUGHT_FOLDER = "_untaught"  # holds the saved clips that have no label
NAME_BYTES = 255
# Separators, control codes, what FAT and Windows refuse, and dots that would hide or escape.
UNSAFE = re.compile(r'[\x00-\x1f\x7f-\x9f/\\:*?"<>|]|%(?=[0-9A-Fa-f]{2})|^\.|\.$')


def folder_name(label: str | None) -> str:
    """Return the label, with what a file name cannot hold percent-encoded."""
    if label is None:
        return UNTAUGHT_FOLDER
    name = UNSAFE.sub(lambda match: quote(match[0], safe="").replace(".", "%2E"), label)
    if len(name.encode()) > NAME_BYTES:
        return f"{name[: NAME_BYTES // 5]}-{hashlib.sha256(name.encode()).hexdigest()[:8]}"
    return name


def folder_label(name: str) -> str:
    """Undo `folder_name`. A name that it would not write, such as `50%50`, is left as it is."""
    label = unquote(name)
    return label if label != name and folder_name(label) == name else name
