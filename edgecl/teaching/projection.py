"""Fitting the map from pooled statistics to an embedding."""

import numpy as np

from edgecl.arrays import FloatArray, IntArray
from edgecl.model.extractor import Projection, quantize_rows

STEP_HEADROOM = 1.3  # real sounds may exceed anything procedural
DEVIATION_FLOOR = 0.1  # of the mean deviation: keeps rare statistics from being blown up


def fit_projection(
    statistics: FloatArray, sounds: IntArray, *, dimensions: int, knee: int
) -> Projection:
    """Play down what varies within one sound, and keep the main directions of what is left.

    `statistics` has the shape (rows, width), and `sounds` says which sound each row heard. The
    `knee` directions in which a sound differs most from itself, as from room to room, are whitened.
    Otherwise a few of them, such as brightness, would decide every cosine.
    """
    mean, deviation = statistics.mean(axis=0), statistics.std(axis=0)
    deviation += DEVIATION_FLOOR * deviation.mean()
    rows = (statistics - mean) / deviation
    rows /= np.linalg.norm(rows, axis=1, keepdims=True)
    variances, axes = _main_directions(_within(rows, sounds))
    whitening = axes * np.sqrt(variances[knee] / (variances + variances[knee]))
    axes = whitening @ _main_directions(rows @ whitening)[1][:, :dimensions]
    step = (np.maximum(statistics.max(axis=0), deviation) * STEP_HEADROOM / 255).astype(np.float32)
    weights, scales = quantize_rows(axes.T * step / deviation)
    return Projection(
        step, weights, scales, (-scales * (weights @ (mean / step))).astype(np.float32)
    )


def _within(rows: FloatArray, sounds: IntArray) -> FloatArray:
    """Return each row less the mean of its sound's rows."""
    _, owners, counts = np.unique(sounds, return_inverse=True, return_counts=True)
    means = np.zeros((len(counts), rows.shape[1]), rows.dtype)
    np.add.at(means, owners, rows / counts[owners, None].astype(rows.dtype))
    return rows - means[owners]


def _main_directions(rows: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return sums of squares, largest first, and their axes as columns."""
    squares, axes = np.linalg.eigh(rows.T @ rows)
    return squares[::-1], axes[:, ::-1]
