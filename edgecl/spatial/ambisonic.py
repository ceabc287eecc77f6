"""First-order ambisonics, as AmbiX: channels W, Y, Z, X with SN3D gains."""

import numpy as np

from edgecl.arrays import ComplexArray, FloatArray
from edgecl.spatial.microphone import TO_BANDS, Bearings

XYZ = [3, 1, 2]  # the channels that face x, y and z
HYPERCARDIOID = np.array([0.25, 0.75, 0.75, 0.75], np.float32)  # picks up least reverberation
_PARTS_TO_BANDS = np.repeat(TO_BANDS, 2, axis=0)  # for interleaved real and imaginary parts


def encode(directions: FloatArray) -> FloatArray:
    """Return the four channel gains of plane waves from unit vectors, shape (..., 4)."""
    gains = np.ones((*directions.shape[:-1], 4), np.float32)
    gains[..., XYZ] = directions
    return gains


class Ambisonic:
    """Each cell votes along its active intensity (Pulkki's directional audio coding)."""

    channels = 4
    knows_elevation = True

    def bearings(self, spectra: ComplexArray) -> Bearings:
        parts = spectra.view(np.float32)
        energy = np.einsum("cfb,cfb->fb", parts, parts) @ _PARTS_TO_BANDS / 2 + 1e-18
        products = (parts * parts[0]) @ _PARTS_TO_BANDS
        flow = products[XYZ] / energy
        clarity = np.sqrt((flow * flow).sum(axis=0)) + 1e-9
        return Bearings((flow / clarity).transpose(1, 2, 0), clarity, energy)

    def beams(self, spectra: ComplexArray, directions: FloatArray) -> ComplexArray:
        parts = (encode(directions) * HYPERCARDIOID) @ spectra.view(np.float32).reshape(4, -1)
        return parts.view(np.complex64).reshape(len(directions), *spectra.shape[1:])
