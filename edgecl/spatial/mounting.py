"""How a microphone sits in the room."""

import math
from dataclasses import dataclass

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.errors import EdgeclError


@dataclass(frozen=True)
class Mounting:
    """The microphone's front points at the room's azimuth `yaw_deg`: +90 is to the left.

    An upside-down microphone is rolled about its front axis, so left and right trade places too.
    """

    yaw_deg: float = 0
    upside_down: bool = False

    def __post_init__(self) -> None:
        if not math.isfinite(self.yaw_deg):
            raise EdgeclError(f"The yaw is {self.yaw_deg}, but must be a number of degrees.")

    def to_world(self, vectors: FloatArray) -> FloatArray:
        """Turn directions, shape (..., 3), from the microphone's axes into the room's."""
        cos, sin = math.cos(math.radians(self.yaw_deg)), math.sin(math.radians(self.yaw_deg))
        flip = -1 if self.upside_down else 1
        return vectors @ np.array([[cos, sin, 0], [-sin * flip, cos * flip, 0], [0, 0, flip]])
