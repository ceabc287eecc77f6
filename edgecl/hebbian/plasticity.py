"""Kernel plasticity (Casciotti et al., equations 1 to 5) on top of the SoftHebb rule."""

from collections import deque
from collections.abc import Iterable

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.hebbian.softhebb import Rule, softhebb_step
from edgecl.hebbian.statistics import KernelHistory

INTERVAL = 5  # batches in the paper's tracking interval
# The paper gives 0.15 and 0.9, but equation 5 needs a boost above 1: they are relative changes.
BOOST = 1 + 0.15
DAMP = 1 - 0.9


def plasticity_gains(change: FloatArray, history: KernelHistory) -> FloatArray:
    """Return each kernel's learning-rate multiplier (equations 4 and 5).

    `change` is how far each kernel is about to move in one interval, shape (kernels,). Important
    kernels that move faster than they used to are slowed, and the unimportant ones then speed up.
    """
    threatened = history.important & (change > history.change.values)
    gains = np.ones_like(change)
    if threatened.any():
        gains[~history.important] = BOOST
        gains[threatened] = DAMP
    return gains


class LayerLearner:
    """One layer's pass over one task, a batch at a time.

    Statistics are gathered with or without `plasticity`, so a later task can turn it on.
    `triangle_power` is the exponent of the layer's activation, by which kernels are ranked.
    """

    def __init__(
        self,
        kernels: FloatArray,
        rule: Rule,
        history: KernelHistory,
        *,
        plasticity: bool,
        triangle_power: float = 1.0,
    ) -> None:
        self.kernels = kernels
        self.steps = 0
        self.fired = 0  # steps on which the condition of equation 4 held
        self.damped = 0  # updates of single kernels that were slowed
        self._rule, self._history, self._triangle_power = rule, history, triangle_power
        self._modulates = plasticity and bool(history.important.any())
        self._proposals: deque[FloatArray] = deque(maxlen=INTERVAL)
        self._interval_start = kernels
        self._change_sum, self._activation_sum = np.zeros((2, len(kernels)))

    def step(self, patches: FloatArray, responses: FloatArray) -> None:
        """Learn from `patches` (patches, inputs), whose `responses` are `patches @ kernels.T`."""
        update = softhebb_step(self.kernels, patches, responses, self._rule)
        if self._modulates:
            update = update * self._gains(update)[:, None]
        if self.steps % INTERVAL == 0:
            triangle = np.maximum(responses - responses.mean(axis=1, keepdims=True), 0)
            self._activation_sum += (triangle**self._triangle_power).mean(axis=0)  # equation 3
        self.kernels = self.kernels + update.astype(self.kernels.dtype, copy=False)
        self.steps += 1
        if self.steps % INTERVAL == 0:
            self._change_sum += self._interval_change()
            self._interval_start = self.kernels

    def history(self) -> KernelHistory:
        """Return the history with this task added; an unfinished interval counts in proportion."""
        return self._history.after_task(
            self._change_sum + self._interval_change(), self._activation_sum, self.steps / INTERVAL
        )

    def _interval_change(self) -> FloatArray:
        return np.linalg.norm(self.kernels - self._interval_start, axis=1)  # equation 1

    def _gains(self, update: FloatArray) -> FloatArray:
        # The stored threshold is a change over a whole interval, which one update seldom reaches.
        # So it is compared with an interval's worth of proposed updates, ending in this one.
        self._proposals.append(update)
        proposed = np.zeros_like(update)
        for proposal in self._proposals:
            proposed += proposal
        change = np.linalg.norm(proposed, axis=1) * (INTERVAL / len(self._proposals))
        gains = plasticity_gains(change, self._history)
        damped = int((gains < 1).sum())
        self.fired += damped > 0
        self.damped += damped
        return gains


def train_layer(
    kernels: FloatArray,
    batches: Iterable[FloatArray],
    rule: Rule,
    history: KernelHistory,
    *,
    plasticity: bool,
) -> tuple[FloatArray, KernelHistory]:
    """Return the kernels (kernels, inputs) and history after one task's batches of patches."""
    learner = LayerLearner(kernels, rule, history, plasticity=plasticity)
    for patches in batches:
        learner.step(patches, patches @ learner.kernels.T)
    return learner.kernels, learner.history()
