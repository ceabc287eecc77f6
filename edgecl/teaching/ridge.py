"""Kernel ridge regression, and what it would say of examples that it had not seen.

The kernel is exp(sharpness · (cosine − 1)), less its value for unrelated embeddings.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from edgecl.arrays import FloatArray, IntArray

JITTER = 1e-3  # keeps nearly equal landmarks apart in single precision
CHUNK = 256  # rows that are in floating point at once
INTERCEPT_PRIOR = 0.05  # a larger one would cost single precision its last digits


@dataclass(frozen=True)
class Problem:
    """Rows that share a unit lie together, and are held out together."""

    embeddings: IntArray  # (rows, dimensions)
    targets: FloatArray  # (rows, classes)
    importance: FloatArray  # (rows,)
    units: IntArray  # (rows,)
    sharpness: float
    ridge: float

    def unit_edges(self) -> IntArray:
        return np.r_[0, np.flatnonzero(np.diff(self.units)) + 1, len(self.units)]


@dataclass(frozen=True)
class Fit:
    landmarks: IntArray  # (landmarks, dimensions)
    weights: FloatArray  # (landmarks + 1, classes), with the intercept last
    sharpness: float
    held_out: FloatArray  # (rows, classes)

    def outputs(self, embeddings: IntArray) -> FloatArray:
        return _features(embeddings, self.landmarks, self.sharpness) @ self.weights


def unit_rows(embeddings: IntArray) -> FloatArray:
    rows = embeddings.astype(np.float32)
    rows /= np.sqrt(np.einsum("nd,nd->n", rows, rows))[:, None] + 1e-9
    return rows


def fit_landmarks(problem: Problem, chosen: IntArray) -> Fit:
    """Fit with the `chosen` rows as landmarks (Nyström), which bounds the cost of a score."""
    landmarks, roots = problem.embeddings[chosen], np.sqrt(problem.importance)[:, None]
    features = _features(problem.embeddings, landmarks, problem.sharpness)
    penalty = np.pad(features[chosen, :-1], (0, 1))
    penalty[np.diag_indices_from(penalty)] += JITTER
    features *= roots
    inverse = np.linalg.inv(features.T @ features + problem.ridge * penalty)
    weights = inverse @ (features.T @ (problem.targets * roots))
    residuals = problem.targets * roots - features @ weights
    for block, units in _blocks(problem):
        spread = features[block] @ inverse
        for unit in units:
            leverage = spread[unit] @ features[block][unit].T
            _divide(residuals[block][unit], np.eye(len(leverage)) - leverage)
    return Fit(landmarks, weights, problem.sharpness, problem.targets - residuals / roots)


def fit_exactly(problem: Problem) -> Fit:
    """Fit with every row as a landmark.

    The inverse of the kernel matrix's Cholesky factor grows by a block of rows at a time. Only its
    lower triangle is ever in memory, which is a sixth of what NumPy's own solvers would hold.
    """
    rows, blocks = unit_rows(problem.embeddings), _blocks(problem)
    factor: list[FloatArray] = []
    for block, _ in blocks:
        kernel = _kernel(rows[: block.stop] @ rows[block].T, problem.sharpness) + INTERCEPT_PRIOR
        corner = kernel[block] + np.diag(problem.ridge / problem.importance[block])
        back = np.zeros((len(corner), block.start), np.float32)
        for part in factor:
            product = part @ kernel[: part.shape[1]]
            corner -= product.T @ product
            back[:, : part.shape[1]] -= product.T @ part
        inverse = np.linalg.inv(np.linalg.cholesky(corner))
        factor.append(np.hstack([inverse @ back, inverse]))
    weights = np.zeros_like(problem.targets)
    for part in factor:
        weights[: part.shape[1]] += part.T @ (part @ problem.targets[: part.shape[1]])
    residuals = weights.copy()
    for index, (block, units) in enumerate(blocks):
        columns = np.concatenate([part[:, block] for part in factor[index:]])
        precision = columns.T @ columns
        for unit in units:
            _divide(residuals[block][unit], precision[unit, unit])
    weights = np.vstack([weights, INTERCEPT_PRIOR * weights.sum(axis=0)])
    return Fit(problem.embeddings, weights, problem.sharpness, problem.targets - residuals)


def _blocks(problem: Problem) -> list[tuple[slice, list[slice]]]:
    """Group whole units into blocks of about CHUNK rows. Units are counted within their block."""
    edges = problem.unit_edges()
    firsts = np.flatnonzero(np.diff(edges[:-1] // CHUNK, prepend=-1))
    return [
        (slice(edges[a], edges[b]), [slice(*x) for x in pairwise(edges[a : b + 1] - edges[a])])
        for a, b in pairwise([*firsts, len(edges) - 1])
    ]


def _divide(residuals: FloatArray, matrix: FloatArray) -> None:
    residuals[:] = np.linalg.solve(matrix, residuals)


def _kernel(cosines: FloatArray, sharpness: float) -> FloatArray:
    return (np.exp(sharpness * cosines) - 1) * np.float32(np.exp(-sharpness))


def _features(embeddings: IntArray, landmarks: IntArray, sharpness: float) -> FloatArray:
    """Return each embedding's likeness to each landmark, and then a 1."""
    columns = unit_rows(landmarks).T
    features = np.ones((len(embeddings), len(landmarks) + 1), np.float32)
    for start in range(0, len(embeddings), CHUNK):
        rows = slice(start, start + CHUNK)
        features[rows, :-1] = _kernel(unit_rows(embeddings[rows]) @ columns, sharpness)
    return features
