"""The variants that Casciotti et al. compare, on their network. Needs the `train` extra."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from edgecl.arrays import FloatArray, IntArray
from edgecl.audio.clock import SAMPLE_RATE
from edgecl.audio.files import read_mono
from edgecl.audio.spectra import hann, mel_filters
from edgecl.backprop.ewc import EwcNetwork
from edgecl.backprop.hebbian_network import Firing, HebbianNetwork
from edgecl.backprop.linear_head import train_head
from edgecl.datasets.clip_sets import Clip
from edgecl.evaluation.protocols.clip_tasks import ClassOrder, Outcome, Protocol

FFT_SIZE = 1024
RANGE_DB = 80
SILENCE = 1e-10  # the least power, which keeps digital silence finite
# Separate random streams, so that variants meet the same batches and differ only by their method.
KERNELS, SHUFFLE, HEAD, EWC = range(4)


def spectrograms(clips: Sequence[Clip], protocol: Protocol) -> Tensor:
    """Return log-mel levels (clips, bands, frames), of audio cut or padded to one length."""
    length = round(protocol.clip_s * SAMPLE_RATE)
    window = torch.from_numpy(hann(FFT_SIZE))
    filters = torch.from_numpy(mel_filters(protocol.bands, FFT_SIZE)).T
    result = torch.empty(len(clips), protocol.bands, length // protocol.hop + 1)
    for index, clip in enumerate(clips):
        samples = read_mono(clip.path)[:length]
        padded = torch.from_numpy(np.pad(samples, (0, length - len(samples))))
        spectrum = torch.stft(padded, FFT_SIZE, protocol.hop, window=window, return_complex=True)
        power = filters @ (spectrum.real**2 + spectrum.imag**2)
        level_db = 10 * power.clamp(min=SILENCE).log10()
        result[index] = level_db.clamp(min=level_db.max() - RANGE_DB)
    return result


@dataclass(frozen=True, eq=False)
class Stage:
    network: HebbianNetwork
    firings: list[Firing]


class PaperVariants:
    """All variants on one class order. The first task, which they share, is learned once."""

    def __init__(self, order: ClassOrder, inputs: Tensor, *, width: float, bfloat16: bool) -> None:
        self._order, self._inputs, self._width = order, inputs, width
        self._dtype = torch.bfloat16 if bfloat16 else torch.float32

    def measure(self, variant: str) -> Outcome:
        variants: dict[str, Callable[[], Outcome]] = {
            "plasticity": lambda: self._task_heads(self._plastic),
            "no-plasticity": lambda: self._task_heads(self._stages(plasticity=False)),
            "float-statistics": lambda: self._task_heads(self._stages(quantized=False)),
            "common-head": self._common_head,
            "joint": self._joint,
            "ewc": self._ewc,
        }
        return variants[variant]()

    @cached_property
    def _first(self) -> HebbianNetwork:
        return self._from_scratch(0)

    @cached_property
    def _first_head(self) -> torch.nn.Linear:
        return self._head(self._first, self._order.tasks[0])

    @cached_property
    def _plastic(self) -> list[Stage]:
        return self._stages()

    def _stages(self, *, plasticity: bool = True, quantized: bool = True) -> list[Stage]:
        stages = [Stage(self._first.quantized() if quantized else self._first, [])]
        for task in self._order.tasks[1:]:
            stages.append(self._learn(stages[-1].network, task, plasticity=plasticity))
        return stages

    def _task_heads(self, stages: list[Stage]) -> Outcome:
        """Each task's head is trained once, and then meets every later state of the kernels."""
        tasks, heads, matrix = self._order.tasks, [self._first_head], []
        for index, stage in enumerate(stages):
            if index:
                heads.append(self._head(stage.network, tasks[index]))
            features = self._test_features(stage.network, index)
            scores = torch.cat([head(features) for head in heads], dim=1)
            matrix.append(self._order.accuracies(scores.numpy(), index)[0])
        layers = stages[-1].network.layers
        counts = np.sum([[(f.steps, f.fired, f.damped) for f in s.firings] for s in stages[1:]], 0)
        steps, fired, damped = counts.T
        masks = (np.hstack([each.history.important for each in s.network.layers]) for s in stages)
        return Outcome(
            matrix,
            fired=(100 * fired / steps).tolist(),
            damped=(100 * damped / steps / [len(layer.kernels) for layer in layers]).tolist(),
            protected=[np.flatnonzero(mask).tolist() for mask in masks],
            statistics_bytes=sum(
                array.nbytes for layer in layers for array in layer.history.to_arrays().values()
            ),
        )

    def _common_head(self) -> Outcome:
        last = len(self._order.tasks) - 1
        network = self._plastic[last].network
        scores = self._head(network, self._order.seen(last))(self._test_features(network, last))
        return Outcome(one_head=[self._order.accuracies(scores.numpy(), last)[1]])

    def _joint(self) -> Outcome:
        """A new network at every stage. With no earlier task, plasticity has nothing to protect."""
        results = []
        for stage in range(len(self._order.tasks)):
            network = self._from_scratch(stage) if stage else self._first
            head = self._head(network, self._order.seen(stage)) if stage else self._first_head
            scores = head(self._test_features(network, stage))
            results.append(self._order.accuracies(scores.numpy(), stage))
        return Outcome.of_stages(results)

    def _ewc(self) -> Outcome:
        order, matrix = self._order, []
        network = EwcNetwork(self._rng(EWC, order.tasks[0]))
        for stage, task in enumerate(order.tasks):
            network.learn(self._take(order.train(task)), self._targets(task), len(task))
            scores: FloatArray = network.scores(self._take(order.test(order.seen(stage)))).numpy()
            matrix.append(order.accuracies(scores, stage)[0])
        return Outcome(matrix)

    def _from_scratch(self, stage: int) -> HebbianNetwork:
        rng = self._rng(KERNELS, self._order.tasks[0])
        network = HebbianNetwork.untrained(self._width, rng, dtype=self._dtype)
        return self._learn(network, self._order.seen(stage), plasticity=False).network

    def _learn(self, network: HebbianNetwork, classes: range, *, plasticity: bool) -> Stage:
        inputs = self._take(self._order.train(classes))
        return Stage(*network.learn(inputs, self._rng(SHUFFLE, classes), plasticity=plasticity))

    def _head(self, network: HebbianNetwork, classes: range) -> torch.nn.Linear:
        features = network.features(self._take(self._order.train(classes)))
        return train_head(features, self._targets(classes), len(classes), self._rng(HEAD, classes))

    def _test_features(self, network: HebbianNetwork, stage: int) -> Tensor:
        return network.features(self._take(self._order.test(self._order.seen(stage)))).float()

    def _targets(self, classes: range) -> Tensor:
        return torch.from_numpy(self._order.truth[self._order.train(classes)] - classes.start)

    def _take(self, positions: IntArray) -> Tensor:
        return self._inputs[torch.from_numpy(positions)]

    def _rng(self, stream: int, classes: range) -> np.random.Generator:
        return np.random.default_rng([self._order.seed, stream, classes.start, classes.stop])
