"""Degrees at the edges, unit vectors inside. x is front, y left and z up."""

import numpy as np
from numpy.typing import ArrayLike

from edgecl.arrays import FloatArray


def to_vector(azimuth_deg: ArrayLike, elevation_deg: ArrayLike) -> FloatArray:
    """Return unit vectors, shape (..., 3). Azimuth is counter-clockwise from the front."""
    azimuth, elevation = map(np.radians, np.broadcast_arrays(azimuth_deg, elevation_deg))
    flat = np.cos(elevation)
    return np.stack([flat * np.cos(azimuth), flat * np.sin(azimuth), np.sin(elevation)], axis=-1)


def to_degrees(vectors: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the azimuth and elevation of vectors of any length, shape (..., 3)."""
    x, y, z = vectors[..., 0], vectors[..., 1], vectors[..., 2]
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.hypot(x, y)))


def normalize(vectors: FloatArray) -> FloatArray:
    """Scale along the last axis to unit length. Zero vectors stay zero."""
    return vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True) + 1e-30)


def angle_deg(first: FloatArray, second: FloatArray) -> FloatArray:
    """Return the angle between unit vectors, broadcast over all but the last axis."""
    return np.degrees(np.arccos(np.clip((first * second).sum(axis=-1), -1, 1)))
