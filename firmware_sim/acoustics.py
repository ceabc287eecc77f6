"""How a sound reaches the microphone: pyroomacoustics' image sources in a shoebox room."""

import math
from itertools import count

import numpy as np
import pyroomacoustics as pra
from scipy.signal import oaconvolve

from edgecl.arrays import FloatArray
from edgecl.audio.clock import SAMPLE_RATE
from edgecl.audio.layouts import required_channels, spatial_layout
from edgecl.spatial.directions import angle_deg, normalize
from firmware_sim.scenario import MONO, Microphone, Point, Room
from firmware_sim.schema import KeyMistake

HIGHEST_ORDER = 100  # over a million image sources, which take seconds for each position
WAYPOINT_DEG = 10  # a moving sound fades between fixed positions at most this far apart
# The azimuth and colatitude of the figures of eight that are AmbiX's Y, Z and X.
AMBIX_AXES_DEG = ((90, 90), (0, 0), (0, 90))


class Acoustics:
    """The microphone faces along the room's x axis. y is to its left, and z is up."""

    def __init__(self, room: Room, microphone: Microphone) -> None:
        self._room, self.centre_m = room, np.array(microphone.position_m, float)
        self._absorption, self._order = _walls(room)
        self._offsets_m: FloatArray = np.zeros((1, 3))
        self._wiring: FloatArray = np.eye(1)
        self._patterns, self.kind = None, MONO
        if microphone.format != MONO:
            channels = required_channels(microphone.format) or 0
            layout = spatial_layout(microphone.format, channels=channels)
            self.kind = layout.kind
            self._wiring = np.linalg.pinv(layout.apply(np.eye(channels)))
            self._offsets_m = np.zeros((4, 3)) if layout.positions_m is None else layout.positions_m
        if self.kind == "ambisonic":
            axes = [pra.directivities.DirectionVector(*axis) for axis in AMBIX_AXES_DEG]
            self._patterns = [None, *map(pra.directivities.FigureEight, axes)]

    def noise(self, samples: int, rng: np.random.Generator) -> FloatArray:
        """Return the hiss of an empty room, shape (samples, capsules)."""
        hiss = rng.standard_normal((samples, len(self._offsets_m)), np.float32)
        if self.kind == "ambisonic":
            hiss[:, 1:] /= math.sqrt(3)  # as in a diffuse field
        return hiss * 10 ** (self._room.noise_db / 20)

    def play(self, samples: FloatArray, start_m: Point, end_m: Point | None = None) -> FloatArray:
        """Return a sound, with its reverberation, as AmbiX or at each capsule of an array."""
        waypoints = self._waypoints(start_m, end_m or start_m)
        progress = np.linspace(0, len(waypoints) - 1, len(samples))
        pieces = []
        for index, waypoint in enumerate(waypoints):
            first, last = np.searchsorted(progress, [index - 1, index + 1])
            faded = samples[first:last] * (1 - abs(progress[first:last] - index))
            pieces.append((first, oaconvolve(faded[:, None], self._response(waypoint), axes=0)))
        heard = np.zeros((max(at + len(piece) for at, piece in pieces), len(self._offsets_m)))
        for at, piece in pieces:
            heard[at : at + len(piece)] += piece
        return heard

    def to_channels(self, capsules: FloatArray) -> FloatArray:
        """Return the channels that the device delivers. Those that are not raw are silent."""
        return capsules @ self._wiring.astype(np.float32)

    def _waypoints(self, start_m: Point, end_m: Point) -> FloatArray:
        if start_m == end_m:
            return np.array([start_m], float)
        for points in count(2):
            waypoints = np.linspace(start_m, end_m, points)
            directions = normalize(waypoints - self.centre_m)
            if angle_deg(directions[1:], directions[:-1]).max() <= WAYPOINT_DEG:
                break
        return waypoints

    def _response(self, position_m: FloatArray) -> FloatArray:
        walls = pra.Material(self._absorption)
        room = pra.ShoeBox(self._room.size_m, SAMPLE_RATE, materials=walls, max_order=self._order)
        capsules = (self.centre_m + self._offsets_m).T
        room.add_microphone_array(pra.MicrophoneArray(capsules, SAMPLE_RATE, self._patterns))
        room.add_source(position_m)
        room.compute_rir()
        responses = [sources[0] for sources in room.rir]
        length = max(map(len, responses))
        return np.column_stack([np.pad(each, (0, length - len(each))) for each in responses])


def _walls(room: Room) -> tuple[float, int]:
    """Return the walls' absorption, and the order of reflections that spans the reverberation."""
    if room.rt60_s == 0:
        return 1.0, 0
    try:
        absorption, order = pra.inverse_sabine(room.rt60_s, room.size_m)
    except ValueError:
        problem = "is shorter than any walls give a room of this size. Raise it, or use 0 for none"
        raise KeyMistake("room.rt60_s", problem) from None
    if order > HIGHEST_ORDER:
        longest_s = room.rt60_s * HIGHEST_ORDER / (order + 1)
        raise KeyMistake(
            "room.rt60_s", f"can be at most about {longest_s:.2f} in a room this small"
        )
    return absorption, order
