"""Carrying stored embeddings over to layers that have changed, without their audio."""

from collections.abc import Sequence

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.audio.blocks import as_ticks
from edgecl.model.examples import Examples
from edgecl.model.extractor import quantize_rows
from edgecl.teaching.embedder import Embedder
from edgecl.teaching.rehearsal import LANES, hear_streams
from edgecl.teaching.ridge import CHUNK, unit_rows

RIDGE = 0.3
PROBE_EVERY = 2  # ticks; neighbours say much the same


def carry_over(
    examples: Examples, before: Embedder, after: Embedder, probes: Sequence[FloatArray]
) -> Examples:
    """Embed probe sounds both ways, regress the change on the old embedding, and add it to all."""
    old, new = _probe(before, probes), _probe(after, probes)
    inputs = np.pad(old, ((0, 0), (0, 1)), constant_values=1)
    penalty = RIDGE * np.eye(inputs.shape[1], dtype=np.float32)
    change = np.linalg.solve(inputs.T @ inputs + penalty, inputs.T @ (new - old))
    embeddings = np.empty_like(examples.embeddings)
    for start in range(0, len(examples), CHUNK):
        rows = unit_rows(examples.embeddings[start : start + CHUNK])
        embeddings[start : start + CHUNK] = quantize_rows(rows + rows @ change[:-1] + change[-1])[0]
    return Examples(embeddings, examples.tags)


def _probe(embedder: Embedder, probes: Sequence[FloatArray]) -> FloatArray:
    if embedder.use == "clip":
        return embedder.embed([embedder.run_clip(probe[None])[0] for probe in probes])
    parts = []
    for start in range(0, len(probes), LANES):
        streams = [as_ticks(probe) for probe in probes[start : start + LANES]]
        wanted = [np.arange(len(stream)) % PROBE_EVERY == 0 for stream in streams]
        parts.append(
            embedder.embed(
                [output for _, _, output in hear_streams(embedder.run_stream, streams, wanted)]
            )
        )
    return np.concatenate(parts)
