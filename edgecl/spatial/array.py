"""Arrays of omnidirectional microphones, which hear direction in the delays between them."""

import numpy as np

from edgecl.arrays import ComplexArray, FloatArray
from edgecl.audio.clock import SAMPLE_RATE
from edgecl.spatial.aperture import Aperture
from edgecl.spatial.microphone import BINS, TO_BANDS, WINDOW, Bearings

BINS_HZ = np.fft.rfftfreq(WINDOW, 1 / SAMPLE_RATE)
CENTRES_HZ = BINS_HZ @ TO_BANDS
STEP_DEG = 6  # a peak is the mean of many votes, and so is finer than this
# A loud tone leaks into other bands, where its delays would mean other directions. The frames'
# sine window leaks 1 / (4 k² − 1)² to k bins away, and more when the tone starts or stops.
LEAKAGE_MARGIN = 40
EMPTY = 1e-6  # the share of all power that reaches every band, as above a device's own top
# Clarity falls to 1/e when a cell misfits by this share of what a diffuse field would ...
TOLERANCE = 0.6
MISMATCH = 0.005  # ... plus what unequal capsules add
# A band of many bins seldom fits by chance, so it may miss by more. This is 1 for four bins.
BREADTH = (4 * (TO_BANDS**2).sum(axis=0)) ** -0.25
# How much the whole tick's fit counts in a cell's choice: in step with the cell's own contrast,
# which settles high bands that fit several directions, and at least enough to lead low ones.
POOLING, LEAST_POOLING = 0.5, 0.02
FULL_CONTRAST = 0.2  # below this, wavelengths are so long that any direction nearly fits
BLIND_CLARITY = 0.6  # the most for such a band: it hardly votes, yet its sound is not masked away
LEAST_SLANT = 0.6  # the cosine of 53°: nearer a flat array's axis, an azimuth means ever less


class MicrophoneArray:
    """Each cell votes for the plane wave that best fits its coherence between all pairs.

    This is steered response power (DiBiase, 2000), taken cell by cell so that sources which
    overlap in time keep their own peaks. Beams are delay-and-sum.
    """

    def __init__(self, positions_m: FloatArray) -> None:
        self._aperture = aperture = Aperture(positions_m)
        self.channels = len(positions_m)
        self.knows_elevation = aperture.knows_elevation
        candidates = aperture.candidates(STEP_DEG)
        self._reported = aperture.reported(candidates).astype(np.float32)
        slant = np.hypot(candidates[:, 0], candidates[:, 1]) if aperture.horizontal else 1
        self._sureness = np.minimum(slant / LEAST_SLANT, np.ones(len(candidates)), dtype=np.float32)
        waves = aperture.pair_products(aperture.steering(candidates, CENTRES_HZ).T).transpose(
            1, 0, 2
        )
        # Shape (bands, 2 × pairs, candidates), scaled so that a plane wave fits itself by 1.
        self._waves = np.concatenate([waves.real, waves.imag], axis=1).copy() / waves.shape[1]
        # Shape (bands, 1): by how much a diffuse field misses a perfect fit.
        contrast = np.minimum(1 - aperture.diffuse_coherence(CENTRES_HZ), 1)
        self._contrast = contrast[:, None].astype(np.float32)
        self._tolerance = TOLERANCE * BREADTH[:, None] * self._contrast + MISMATCH
        self._pooling = POOLING * self._contrast[..., None] + LEAST_POOLING
        resolved = np.minimum(self._contrast / FULL_CONTRAST, 1)
        self._most_clarity = BLIND_CLARITY + (1 - BLIND_CLARITY) * resolved
        apart = np.abs(np.subtract.outer(np.arange(BINS), np.arange(BINS)))
        leakage = (apart > 2) * LEAKAGE_MARGIN / (4.0 * apart**2 - 1) ** 2 + EMPTY
        self._leakage = (leakage @ TO_BANDS).astype(np.float32)  # (bins, bands)

    def bearings(self, spectra: ComplexArray) -> Bearings:
        bin_power = spectra.real**2 + spectra.imag**2
        power = bin_power @ TO_BANDS + 1e-18
        mean_power = power.mean(axis=0)
        leaked = bin_power.mean(axis=0) @ self._leakage / mean_power
        own = 1 - np.minimum(leaked.T, 1) ** 2  # (bands, frames)
        fits = self._coherence(spectra, power) @ self._waves  # (bands, frames, candidates)
        say = ((own * self._clarity(fits.max(axis=-1))) ** 2 * self._contrast).ravel()
        # Not a BLAS product, whose threads would spin between ticks for a large array.
        pooled = np.einsum("n,nc->c", say, fits.reshape(len(say), -1)) / (say.sum() + 1e-6)
        best = (fits + self._pooling * pooled).argmax(axis=-1)
        clarity = self._clarity(np.take_along_axis(fits, best[..., None], axis=-1)[..., 0])
        clarity *= own * self._sureness[best] * self._most_clarity
        return Bearings(self._reported[best.T], clarity.T, mean_power)

    def beams(self, spectra: ComplexArray, directions: FloatArray) -> ComplexArray:
        weights = self._aperture.steering(directions, BINS_HZ).conj() / self.channels
        return np.einsum("dbm,mfb->dfb", weights, spectra, order="C")

    def _coherence(self, spectra: ComplexArray, power: FloatArray) -> FloatArray:
        """Return all pairs' real parts, then their imaginary ones: (bands, frames, 2 × pairs)."""
        cross = self._aperture.pair_products(spectra)
        level = np.sqrt(power)
        parts = np.stack([cross.real, cross.imag]) @ TO_BANDS / self._aperture.pair_products(level)
        return np.ascontiguousarray(parts.reshape(-1, *power.shape[1:]).T)

    def _clarity(self, fit: FloatArray) -> FloatArray:
        return np.exp((np.minimum(fit, 1) - 1) / self._tolerance)
