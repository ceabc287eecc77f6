import numpy as np
import pytest

from edgecl.evaluation.metrics import continual

# Task 0 improves and then falls, so its best accuracy is not its first.
MATRIX = [[60], [70, 80], [50, 75, 90], [55, 85, 60, 100]]


def test_overall_weighs_tasks_equally():
    assert continual.overall(MATRIX) == pytest.approx([60, 75, 215 / 3, 75])


def test_forgetting_is_measured_from_the_best_earlier_accuracy():
    assert continual.forgetting(MATRIX) == pytest.approx([-10, (20 + 5) / 2, (15 - 5 + 30) / 3])


def test_backward_transfer_is_measured_from_the_first_accuracy():
    expected = [10, (-10 - 5) / 2, (-5 + 5 - 30) / 3]
    assert continual.backward_transfer(MATRIX) == pytest.approx(expected)


def test_intransigence_compares_each_new_task_with_the_reference():
    assert continual.intransigence(MATRIX, [0, 85, 90, 70]) == [5, 0, -30]


def test_the_papers_first_stage_without_plasticity():
    matrix = [[60.4], [58.1, 83.7]]  # Table 1; its Table 2 gives these to within rounding
    assert continual.overall(matrix)[1] == pytest.approx(70.9)
    assert continual.forgetting(matrix) == pytest.approx([2.33], abs=0.1)
    assert continual.intransigence(matrix, [60.4, 57.9]) == pytest.approx([-25.85], abs=0.1)


def test_knowing_the_task_rules_out_other_classes():
    scores = np.array([[1, 0, 9, 0], [1, 0, 0, 0], [9, 0, 0, 1], [0, 0, 1, 0]], float)
    truth = np.array([0, 1, 3, 2])
    assert continual.accuracy_percent(scores, truth, range(2)) == 50
    assert continual.accuracy_percent(scores, truth, range(2, 4)) == 100
    assert continual.accuracy_percent(scores, truth, range(4)) == 25
