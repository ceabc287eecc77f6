"""Locate, track and steer: from a tick of several channels to one mono signal for each source."""

import numpy as np

from edgecl.arrays import ComplexArray, FloatArray
from edgecl.audio.clock import TICK_SAMPLES
from edgecl.audio.spectra import hann
from edgecl.spatial.microphone import HOP, TO_BINS, WINDOW, Bearings, Microphone
from edgecl.spatial.tracks import Track, Tracker
from edgecl.spatial.votes import Ballot

TAPER = np.sqrt(hann(WINDOW))  # used on the way in and on the way out; the overlaps then sum to 1
AGREEMENT_POWER = 4
LEAST_GAIN = 0.01
SILENT_GAIN = 0.2  # while a track is silent, its beam holds only other sources
# Averages each frame's mask with its neighbours', so that it adds no flutter of its own.
SMOOTHING = np.float32(1 / 3) * np.array(
    [[2, 1, 0, 0, 0], [1, 1, 1, 0, 0], [0, 1, 1, 1, 0], [0, 0, 1, 1, 1], [0, 0, 0, 1, 2]],
    np.float32,
)


class Locator:
    def __init__(self, microphone: Microphone) -> None:
        self._microphone = microphone
        self._ballot, self._tracker = Ballot(), Tracker()
        self._samples = np.zeros((microphone.channels, HOP + TICK_SAMPLES), np.float32)
        self._frames = np.lib.stride_tricks.sliding_window_view(self._samples, WINDOW, 1)[:, ::HOP]
        self._tails: dict[int, FloatArray] = {}

    def tick(self, samples: FloatArray) -> tuple[list[Track], FloatArray]:
        """Take (2400, channels) samples; return the tracks and their audio, (tracks, 2400).

        The audio is 20 ms late. The tracks are changed in place by later ticks.
        """
        self._samples[:, :HOP] = self._samples[:, -HOP:]
        self._samples[:, HOP:] = samples.T
        offsets = self._samples.mean(axis=1)[:, None, None]
        # With its default norm, NumPy transforms single-precision input in double precision.
        spectra = np.fft.rfft((self._frames - offsets) * TAPER, norm="ortho")
        bearings = self._microphone.bearings(spectra)
        tracks = self._tracker.follow(self._ballot.count(bearings))
        if not tracks:
            return tracks, np.zeros((0, TICK_SAMPLES), np.float32)
        directions = np.array([track.direction for track in tracks], np.float32)
        masks = _masks(bearings, directions)
        masks[[track.silent > 1 for track in tracks]] *= SILENT_GAIN
        steered = self._microphone.beams(spectra, directions) * (masks @ TO_BINS)
        return tracks, self._resynthesize(steered, tracks)

    def _resynthesize(self, steered: ComplexArray, tracks: list[Track]) -> FloatArray:
        frames = np.fft.irfft(steered, norm="ortho") * TAPER
        audio = frames[..., :HOP].copy()
        audio[:, 1:] += frames[:, :-1, HOP:]
        for row, track in enumerate(tracks):
            audio[row, 0] += self._tails.get(track.id, 0)
        self._tails = {track.id: frames[row, -1, HOP:] for row, track in enumerate(tracks)}
        return audio.reshape(len(tracks), TICK_SAMPLES).astype(np.float32, copy=False)


def _masks(bearings: Bearings, directions: FloatArray) -> FloatArray:
    """Return gains (tracks, frames, bands) that keep the cells which point at each track."""
    cosines = (bearings.directions @ directions.T).transpose(2, 0, 1)
    return SMOOTHING @ np.maximum(cosines * bearings.clarity, 0) ** AGREEMENT_POWER + LEAST_GAIN
