from dataclasses import astuple

import numpy as np
import pytest
from scipy.optimize import linear_sum_assignment

from edgecl.datasets.dcase import Labels
from edgecl.evaluation.metrics.seld import cheapest_pairs, score, score_classes, tally


def tallied(output, reference):
    """Rows are (frame, class, azimuth)."""
    sides = ([(f, c, 0, azimuth, 0) for f, c, azimuth in rows] for rows in (output, reference))
    return [tally(*map(Labels.from_rows, sides))]


@pytest.mark.parametrize(
    ("output", "reference", "expected"),
    [
        ([], [(0, 0, 0)], (1, 0, 180, 0)),
        ([(0, 0, -175)], [(0, 0, 175)], (0, 1, 10, 1)),
        ([(0, 0, 20)], [(0, 0, 0)], (0, 1, 20, 1)),
        ([(0, 0, 21)], [(0, 0, 0)], (1, 0, 21, 1)),
        ([(0, 0, 0), (1, 0, 30)], [(0, 0, 0), (1, 0, 0), (2, 0, 0)], (0, 1, 15, 1)),
        ([(0, 1, 0)], [(0, 0, 0)], (1, 0, 180, 0)),
        ([(10, 1, 0)], [(0, 0, 0)], (2, 0, 180, 0)),
        ([(1, 0, 0), (1, 0, 90)], [(0, 0, 0)], (2, 0, 180, 0)),
        ([(0, 0, 92), (0, 0, 4)], [(0, 0, 0), (0, 0, 90)], (0, 1, 3, 1)),
        ([(0, 0, 88)], [(0, 0, 0), (0, 0, 90)], (0.5, 2 / 3, 2, 0.5)),
        ([(0, 0, 90), (0, 0, 2)], [(0, 0, 0)], (1, 2 / 3, 2, 1)),
    ],
    ids=[
        *("empty", "wraps", "at-20", "past-20", "track-mean", "substitution", "after-the-end"),
        *("no-shared-frame", "two-of-a-class", "shortfall", "surplus"),
    ],
)
def test_cases_worked_out_from_the_definition(output, reference, expected):
    assert astuple(score(tallied(output, reference))) == pytest.approx(expected, abs=1e-5)


def test_2021_pools_and_2022_averages():
    reference = [(0, 0, 0), (10, 0, 0), (20, 0, 0), (30, 1, 0)]
    tallies = tallied([(0, 0, 0), (10, 0, 0), (20, 0, 60)], reference)
    assert astuple(score(tallies, scoring=2021)) == pytest.approx((0.5, 2 / 3, 20, 0.75))
    assert astuple(score(tallies, scoring=2022)) == pytest.approx((0.5, 1 / 3, 100, 0.5))
    assert score(tallies, classes=range(4)).f == pytest.approx(1 / 6)
    assert astuple(score_classes(tallies, [0])) == pytest.approx((1 / 3, 2 / 3, 20, 1))


def test_assignments_cost_what_scipys_do():
    rng = np.random.default_rng(0)
    for _ in range(200):
        costs = rng.integers(0, rng.choice([3, 180]), rng.integers(1, 8, 2)).astype(float)
        rows, columns = cheapest_pairs(costs)
        assert len(set(rows)) == len(set(columns)) == min(costs.shape)
        assert costs[rows, columns].sum() == costs[linear_sum_assignment(costs)].sum()
