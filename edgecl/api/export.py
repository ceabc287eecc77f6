"""A model as one ONNX file."""

import json
import os
from pathlib import Path

from edgecl.audio.clock import SAMPLE_RATE
from edgecl.errors import EdgeclError
from edgecl.model.settings import Use
from edgecl.model.store import ModelStore
from edgecl.outputs.output import write_whole
from edgecl.runtime.network import scores_graph
from edgecl.teaching.editing import int8_head


def export(
    out: str | Path, *, model: str | Path | None = None, streaming: bool = False, int8: bool = False
) -> None:
    """Write the classifier of whole clips or, if `streaming`, the graph behind `listen`."""
    store, out = ModelStore(model), Path(out)
    if out.suffix.lower() != ".onnx" or os.path.realpath(out) == os.path.realpath(store.path):
        raise EdgeclError(
            f"{str(out)!r} is not a name for the exported file. Give a new one that ends in .onnx."
        )
    known = store.read(examples=int8)
    use: Use = "stream" if streaming else "clip"
    head = known.head(use)
    if int8:
        head = int8_head(known, use)
    metadata = {
        "sample_rate": str(SAMPLE_RATE),
        "labels": json.dumps(known.labels),
        "thresholds": json.dumps(head.thresholds.tolist()),
    }
    write_whole(out, scores_graph(known.extractor, use, head, int8=int8).serialize(metadata))
