"""The part of a model that turns an embedding into scores."""

import math
from dataclasses import dataclass

import numpy as np

from edgecl.arrays import FloatArray, IntArray
from edgecl.errors import EdgeclError

MAX_SENSITIVITY = 5  # beyond this, everything passes or nothing does


def check_sensitivity(sensitivity: float) -> float:
    if not abs(sensitivity) <= MAX_SENSITIVITY:
        raise EdgeclError(
            f"The sensitivity is {sensitivity}, but must be from -{MAX_SENSITIVITY} to "
            f"{MAX_SENSITIVITY}.\n"
            "The default is 0. Try 1 to miss less, or -1 for fewer false alarms."
        )
    return sensitivity


def shifted(score: float, down: float) -> float:
    """Return a score from 0 to 1, moved `down` in log odds."""
    return score / (score + (1 - score) * math.exp(down))


@dataclass(frozen=True)
class Head:
    """Scores are sigmoid(exp(sharpness · cosines) @ weights + biases), by cosines to landmarks."""

    landmarks: IntArray  # (landmarks, dimensions), int8
    sharpness: FloatArray  # ()
    weights: FloatArray  # (landmarks, classes)
    biases: FloatArray  # (classes,)
    thresholds: FloatArray  # (classes,)
    recall: FloatArray  # (classes,), on held-out recordings; NaN if none could be held out
    confusion: FloatArray  # (classes, classes): mean held-out score of [truth, class]

    def shifted_thresholds(self, sensitivity: float) -> FloatArray:
        """Return the thresholds, lowered for a positive `sensitivity` and raised for a negative."""
        return np.array([shifted(threshold, sensitivity) for threshold in self.thresholds.tolist()])
