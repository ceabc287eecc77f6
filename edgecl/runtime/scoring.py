"""Graph pieces from pooled statistics to an embedding, and on to scores.

Both large products are in 8 bits: they are bound by memory, and their weights are stored so.
"""

import numpy as np

from edgecl.arrays import FloatArray, IntArray
from edgecl.model.extractor import Projection
from edgecl.model.head import Head
from edgecl.runtime.graph import FLOAT, Graph

EMBEDDING_STEP = 0.5 / 127  # no component of a whitened unit vector comes near a half
MIDDLE = np.uint8(128)


def _product(graph: Graph, codes: str, zero: np.uint8, rows: IntArray, scales: FloatArray) -> str:
    product = graph("MatMulInteger", codes, np.ascontiguousarray(rows.T), zero)
    return graph("Mul", graph("Cast", product, to=FLOAT), scales)


def embedding(graph: Graph, statistics: str, projection: Projection) -> str:
    """Return unit vectors, shape (batch, dimensions)."""
    codes = graph("QuantizeLinear", graph("Mul", statistics, 1 / projection.step), 1.0, np.uint8(0))
    product = _product(graph, codes, np.uint8(0), projection.weights, projection.scales)
    return graph("LpNormalization", graph("Add", product, projection.biases))


def scores(graph: Graph, embeddings: str, head: Head) -> str:
    """Return scores from 0 to 1, shape (batch, classes)."""
    codes = graph("QuantizeLinear", embeddings, EMBEDDING_STEP, MIDDLE)
    lengths = np.sqrt(np.einsum("ld,ld->l", head.landmarks, head.landmarks, dtype=np.int32))
    scales = head.sharpness * EMBEDDING_STEP / lengths
    likeness = graph("Exp", _product(graph, codes, MIDDLE, head.landmarks, scales))
    return graph("Sigmoid", graph("Gemm", likeness, head.weights, head.biases))
