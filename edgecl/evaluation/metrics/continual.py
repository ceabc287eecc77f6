"""The accuracy matrix, and the measures of forgetting of Casciotti et al. (equations 8 to 10).

`matrix[k][j]` is the accuracy on task j after learning task k, so row k has k + 1 entries. Each
measure is a series over the stages k = 1, 2, ..., in the matrix's own unit.
"""

from collections.abc import Sequence
from statistics import fmean

import numpy as np

from edgecl.arrays import FloatArray, IntArray

Matrix = Sequence[Sequence[float]]


def accuracy_percent(scores: FloatArray, truth: IntArray, classes: range) -> float:
    """Return the accuracy on the clips of `classes`, when the answer must be one of them.

    `scores` is (clips, classes), and `truth` holds each clip's column.
    """
    asked = np.isin(truth, classes)
    answers = scores[asked][:, classes].argmax(axis=1) + classes.start
    return 100 * float(np.mean(answers == truth[asked]))


def overall(matrix: Matrix) -> list[float]:
    """Return the unweighted mean over the tasks learned so far, from stage 0."""
    return [fmean(row) for row in matrix]


def forgetting(matrix: Matrix) -> list[float]:
    """Return FM: the mean fall of the earlier tasks from their best earlier accuracy."""
    return [
        fmean(max(row[task] for row in matrix[task:stage]) - now[task] for task in range(stage))
        for stage, now in enumerate(matrix)
        if stage
    ]


def backward_transfer(matrix: Matrix) -> list[float]:
    """Return BWT: the mean change of the earlier tasks since each was learned."""
    return [
        fmean(now[task] - matrix[task][task] for task in range(stage))
        for stage, now in enumerate(matrix)
        if stage
    ]


def intransigence(matrix: Matrix, reference: Sequence[float]) -> list[float]:
    """Return IM: how far each new task falls short of a jointly trained `reference[k]`."""
    return [best - row[-1] for row, best in zip(matrix[1:], reference[1:], strict=True)]
