"""What the shape of an array lets it know about a direction."""

import numpy as np

from edgecl.arrays import ComplexArray, FloatArray
from edgecl.errors import EdgeclError
from edgecl.spatial.directions import normalize, to_vector

SPEED_OF_SOUND_M_S = 343
THIN = 0.1  # an extent below this share of the longest is too small to measure along
LEVEL = np.cos(np.radians(10))  # within 10 degrees, a plane is horizontal and a line vertical
UP = np.array([0.0, 0.0, 1.0])
# Of two mirror images, the one in front is reported; failing that the left, then the upper.
PREFERRED = np.array([1, 1e-2, 1e-4])


class Aperture:
    """A solid array knows every direction. Others hear a direction and its mirror image alike.

    A horizontal plane gives only the azimuth. A line gives only the angle to itself, which is
    read as an azimuth on its front side. A plane on a wall gives both angles, on its front side.
    """

    def __init__(self, positions_m: FloatArray) -> None:
        self.positions_m = positions_m - positions_m.mean(axis=0)
        _, extents, axes = np.linalg.svd(self.positions_m)
        self.dimensions = int((extents > THIN * extents[0]).sum())
        self._measured = axes[: self.dimensions]
        if self.dimensions == 1 and abs(axes[0] @ UP) > LEVEL:
            raise EdgeclError(
                "These microphones are in a vertical line, which cannot find an azimuth.\n"
                "Lay the array flat. In its geometry file, x is front, y left and z up."
            )
        normal = normalize(np.cross(axes[0], UP)) if self.dimensions == 1 else axes[2]
        self._facing = normal * np.sign(normal @ PREFERRED)
        self.horizontal = self.dimensions == 2 and abs(normal @ UP) > LEVEL
        self.knows_elevation = self.dimensions > 1 and not self.horizontal
        self._first, self._second = np.triu_indices(len(positions_m), 1)  # every pair

    def candidates(self, step_deg: float) -> FloatArray:
        """Return directions about `step_deg` apart, shape (n, 3), without their mirror images."""
        if self.dimensions == 1:
            turn = np.radians(np.linspace(0, 180, round(180 / step_deg) + 1))[:, None]
            return np.cos(turn) * self._measured[0] + np.sin(turn) * self._facing
        rings = []
        for elevation_deg in np.linspace(-90, 90, 2 * round(90 / step_deg) + 1):
            count = max(round(360 / step_deg * np.cos(np.radians(elevation_deg))), 1)
            rings.append(to_vector(np.arange(count) * 360 / count, elevation_deg))
        sphere = np.concatenate(rings)
        return sphere if self.dimensions == 3 else sphere[sphere @ self._facing > -1e-9]

    def reported(self, directions: FloatArray) -> FloatArray:
        """Return what the array says of true directions, shape (..., 3)."""
        if self.dimensions == 3:
            return directions
        if self.horizontal:
            return normalize(directions * [1, 1, 0])
        along = directions @ self._measured.T @ self._measured
        across = np.sqrt(np.maximum(1 - (along * along).sum(axis=-1, keepdims=True), 0))
        return along + across * self._facing

    def steering(self, directions: FloatArray, frequencies_hz: FloatArray) -> ComplexArray:
        """Return the phase of plane waves at each microphone, shape (directions, bins, mics)."""
        lead_s = directions @ self.positions_m.T / SPEED_OF_SOUND_M_S
        phase = 2 * np.pi * frequencies_hz[:, None] * lead_s[:, None, :]
        return np.exp(1j * phase).astype(np.complex64)

    def pair_products[Spectra: (ComplexArray, FloatArray)](self, values: Spectra) -> Spectra:
        """Turn shape (mics, ...) into each pair's product with a conjugate, shape (pairs, ...)."""
        return values[self._first] * values[self._second].conj()

    def diffuse_coherence(self, frequencies_hz: FloatArray) -> FloatArray:
        """Return the mean coherence of the pairs when sound comes from everywhere at once."""
        offsets_m = self.positions_m[self._first] - self.positions_m[self._second]
        crossing_s = np.linalg.norm(offsets_m, axis=1) / SPEED_OF_SOUND_M_S
        return np.sinc(2 * np.outer(frequencies_hz, crossing_s)).mean(axis=1)
