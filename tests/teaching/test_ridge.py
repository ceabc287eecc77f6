from dataclasses import replace

import numpy as np
import pytest

from edgecl.teaching.ridge import INTERCEPT_PRIOR, Problem, fit_exactly, fit_landmarks


@pytest.fixture(scope="module")
def problem():
    """Three blocks' worth of rows, in units of uneven size."""
    rng = np.random.default_rng(0)
    units = np.repeat(np.arange(150), rng.integers(1, 9, 150))
    classes = units % 3
    centres = rng.normal(size=(3, 40))[classes] + rng.normal(size=(150, 40))[units]
    embeddings = np.rint(15 * (centres + rng.normal(size=centres.shape))).clip(-63, 63)
    importance = rng.uniform(0.3, 2, len(units)).astype(np.float32)
    return Problem(
        embeddings.astype(np.int8),
        np.eye(3, dtype=np.float32)[classes],
        importance,
        units,
        1.0,
        0.1,
    )


def kernel(first, second):
    first, second = (
        x / np.linalg.norm(x.astype(float), axis=1, keepdims=True) for x in (first, second)
    )
    return np.exp(first @ second.T - 1) - np.exp(-1)


def textbook_exact(problem, train, test):
    rows = problem.embeddings[train]
    matrix = (
        kernel(rows, rows) + INTERCEPT_PRIOR + np.diag(problem.ridge / problem.importance[train])
    )
    weights = np.linalg.solve(matrix, problem.targets[train])
    return (kernel(problem.embeddings[test], rows) + INTERCEPT_PRIOR) @ weights


def textbook_landmarks(problem, train, test):
    landmarks = problem.embeddings[::7]
    features = np.c_[kernel(problem.embeddings, landmarks), np.ones(len(problem.units))]
    weighted = features[train].T * problem.importance[train]
    penalty = problem.ridge * np.pad(kernel(landmarks, landmarks), (0, 1))
    weights = np.linalg.solve(
        weighted @ features[train] + penalty, weighted @ problem.targets[train]
    )
    return features[test] @ weights


@pytest.mark.parametrize(
    ("fit", "textbook"),
    [
        (fit_exactly, textbook_exact),
        (lambda x: fit_landmarks(x, np.arange(0, len(x.units), 7)), textbook_landmarks),
    ],
)
def test_it_agrees_with_fitting_again_without_each_unit(problem, fit, textbook):
    result, everything = fit(problem), slice(None)
    expected = textbook(problem, everything, everything)
    np.testing.assert_allclose(result.outputs(problem.embeddings), expected, atol=5e-3)
    for unit in (0, 57, 58, 149):
        out = problem.units == unit
        np.testing.assert_allclose(result.held_out[out], textbook(problem, ~out, out), atol=5e-3)


def test_held_out_outputs_know_nothing_of_their_own_labels(problem):
    arbitrary = np.random.default_rng(1).integers(3, size=150)[problem.units]
    result = fit_exactly(replace(problem, targets=np.eye(3, dtype=np.float32)[arbitrary]))
    assert np.mean(result.outputs(problem.embeddings).argmax(axis=1) == arbitrary) > 0.9
    assert np.mean(result.held_out.argmax(axis=1) == arbitrary) < 0.5
