"""The SoftHebb rule (Journé et al., 2023), as used by Casciotti et al."""

from dataclasses import dataclass

import numpy as np

from edgecl.arrays import FloatArray


@dataclass(frozen=True)
class Rule:
    """One layer's learning settings."""

    sharpness: float  # t, the inverse temperature of the competition
    rate: float
    power: float  # p: a kernel's rate is rate · |norm − 1|^p
    floor: float = 0.0  # the least |norm − 1|^p, without which converged kernels never move again


def softhebb_step(
    kernels: FloatArray, patches: FloatArray, responses: FloatArray, rule: Rule
) -> FloatArray:
    """Return the change that one batch makes to the kernels.

    Shapes: `kernels` (kernels, inputs), `patches` (patches, inputs), and `responses`, which is
    `patches @ kernels.T`. Each patch attracts its winning kernel and repels the others.
    """
    rows, winners = np.arange(len(patches)), responses.argmax(axis=1)
    logits = rule.sharpness * (responses - responses[rows, winners, None])
    # Far losers would be denormal numbers, which are many times slower to multiply.
    shares = np.exp(np.maximum(logits, -30))
    shares /= -shares.sum(axis=1, keepdims=True)
    shares[rows, winners] *= -1
    update = shares.T @ patches - (shares * responses).sum(axis=0)[:, None] * kernels
    update /= np.abs(update).max() + 1e-30
    unsettled = np.abs(np.linalg.norm(kernels, axis=1) - 1) ** rule.power
    return rule.rate * np.maximum(unsettled, rule.floor)[:, None] * update
