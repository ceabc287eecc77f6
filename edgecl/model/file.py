"""Reading and writing a model's safetensors file."""

import json
import os
import zlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any, BinaryIO

import safetensors
import safetensors.numpy

from edgecl.errors import EdgeclError
from edgecl.model.encoding import EXAMPLES, Arrays, decode, encode
from edgecl.model.model import Model

FORMAT, VERSION = "edgecl", 1
SEED = Path(__file__).with_name("seed.safetensors")  # the model that knows nothing yet
LENGTH_BYTES = 8  # a safetensors file begins with the length of its JSON header
MAX_HEADER_BYTES = 2**24


def write_model(model: Model, path: Path) -> None:
    """Write `path` in place. `ModelStore` is the safe way to replace a model."""
    arrays, description = encode(model)
    description["checksums"] = {name: zlib.crc32(array.tobytes()) for name, array in arrays.items()}
    text = json.dumps(description)
    metadata = {"format": FORMAT, "version": str(VERSION), "model": text}
    metadata["checksum"] = str(zlib.crc32(text.encode()))
    safetensors.numpy.save_file(arrays, path, metadata)


def read_model(path: Path, *, examples: bool = True) -> Model:
    """Open a model. Without its `examples` it can be run but not taught, in less memory."""
    try:
        with path.open("rb") as stream:
            description = _description(stream, path)
            # By descriptor, because another command may replace the file at any moment.
            arrays = _arrays(f"/dev/fd/{stream.fileno()}", description["checksums"], examples)
        if any(zlib.crc32(arrays[name].data) != description["checksums"][name] for name in arrays):
            raise _damaged(path, "corrupt: its contents do not match their checksum")
        return decode(arrays, description)
    except FileNotFoundError:
        raise EdgeclError(
            f"There is no model at {str(path)!r}.\n"
            "Teach a sound with `edgecl learn-task`, or name a model with --model."
        ) from None
    except OSError as error:
        raise EdgeclError(f"Cannot read the model {str(path)!r}: {error.strerror}.") from None
    except safetensors.SafetensorError, ValueError, LookupError, TypeError, AttributeError:
        raise _damaged(path, "corrupt: its table of contents is damaged") from None


def _arrays(place: str, names: Iterable[str], examples: bool) -> Arrays:
    with safetensors.safe_open(place, "numpy") as file:
        return {x: file.get_tensor(x) for x in names if examples or not x.startswith(EXAMPLES)}


def _description(stream: BinaryIO, path: Path) -> dict[str, Any]:
    """Read the header here, because safetensors cannot say whose a damaged file is."""
    size = os.fstat(stream.fileno()).st_size
    length = int.from_bytes(stream.read(LENGTH_BYTES), "little")
    text = stream.read(min(length, MAX_HEADER_BYTES))
    if not size:
        raise _damaged(path, "truncated: it is empty")
    foreign = EdgeclError(
        f"{str(path)!r} is not an edgecl model, and has been left alone.\n"
        "Give --model a file made by `edgecl learn-task`, or a new name."
    )
    if not text.startswith(b'{"'):
        raise foreign
    if len(text) < length < MAX_HEADER_BYTES:
        raise _damaged(path, f"truncated: it ends after {size} bytes")
    header = json.loads(text)
    metadata = header.pop("__metadata__", {})
    if metadata.get("format") != FORMAT:
        raise foreign
    if int(metadata["version"]) > VERSION:
        raise EdgeclError(
            f"{str(path)!r} was saved by a newer edgecl, in format {int(metadata['version'])}. "
            f"This one reads up to format {VERSION}.\nUpgrade edgecl. The file has been left alone."
        )
    whole = LENGTH_BYTES + length + max(entry["data_offsets"][1] for entry in header.values())
    if size < whole:
        raise _damaged(path, f"truncated: it has {size} of its {whole} bytes")
    if str(zlib.crc32(metadata["model"].encode())) != metadata["checksum"]:
        raise _damaged(path, "corrupt: its description does not match its checksum")
    return json.loads(metadata["model"])


def _damaged(path: Path, cause: str) -> EdgeclError:
    return EdgeclError(
        f"The model {str(path)!r} is {cause}. It has been left alone.\n"
        "Copy it again from a backup, or move it away and run `edgecl undo` for the version before."
    )
