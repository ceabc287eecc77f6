"""Scores for whole clips."""

from collections.abc import Iterable

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.audio.blocks import regrouped
from edgecl.audio.clock import SAMPLE_RATE
from edgecl.model.model import Model
from edgecl.runtime.network import scores_graph
from edgecl.runtime.runners import Runner

LONGEST_CLIP = 30 * SAMPLE_RATE  # longer audio is scored in parts, so that memory stays bounded


class Classifier:
    def __init__(self, model: Model) -> None:
        self.labels = model.labels
        self._run = Runner(scores_graph(model.extractor, "clip", model.head("clip")))

    def scores(self, samples: FloatArray) -> FloatArray:
        """Return each class's score for one clip of mono float32 samples at 24 kHz."""
        return self._run(samples[None])[0]

    def best_scores(self, blocks: Iterable[FloatArray]) -> FloatArray:
        """Return each class's best score over the parts of a recording of any length."""
        best = np.zeros(len(self.labels), np.float32)
        for part in regrouped(blocks, LONGEST_CLIP):
            best = np.maximum(best, self.scores(part))
        return best
