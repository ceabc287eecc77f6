"""Graph pieces from audio to a level-free mel spectrogram."""

import math

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.audio.clock import TICK_SAMPLES
from edgecl.audio.spectra import hann, mel_filters
from edgecl.model.settings import BranchShape
from edgecl.runtime.graph import Graph

# Added to peaks so that silence stays finite. It is far below the last bit of 24-bit audio.
LEAST_POWER = 1e-16


def _transform(shape: BranchShape) -> tuple[FloatArray, FloatArray, FloatArray]:
    """Return a windowed Fourier transform as two small matrix stages, and its mel filters.

    This is one Cooley-Tukey split; ONNX Runtime's DFT operator and one dense matrix are both
    several times slower. Bins lie half a step off zero, so exactly half of them mirror the rest.
    """
    rows = shape.window // shape.row
    times = np.arange(shape.window).reshape(rows, shape.row).T[..., None]
    fine = np.arange(rows // 2)
    first = hann(shape.window)[times] * np.exp(-2j * np.pi * times * (fine + 0.5) / shape.window)
    coarse = np.arange(shape.row)
    second = np.exp(-2j * np.pi * np.outer(coarse, coarse) / shape.row)
    bins = fine[:, None] + rows * np.tile(coarse, 2)
    bins = np.minimum(bins, shape.window - 1 - bins)
    filters = mel_filters(shape.bands, 2 * shape.window)[1::2]
    return (
        np.stack([first.real, first.imag]),
        np.block([[second.real, second.imag], [-second.imag, second.real]]),
        (filters / filters.sum(axis=0))[bins.ravel()],
    )


def whole_ticks(graph: Graph, audio: str, *, context: int) -> str:
    """Return (batch, samples) audio without DC, after `context` samples and ending on a tick."""
    if graph.streaming:
        audio = graph.with_context(audio, "samples", [context], axis=1)
    audio = graph("Sub", audio, graph("ReduceMean", audio, axes=[1]))
    if graph.streaming:
        return audio
    missing = graph("Mod", graph("Neg", graph("Shape", audio, start=1)), [TICK_SAMPLES])
    return graph("Pad", audio, graph("Concat", [0, context, 0], missing, axis=0))


def mel_power(graph: Graph, audio: str, shape: BranchShape, *, context: int) -> str:
    """Return band powers (batch, 1, frames, bands) of audio from `whole_ticks`."""
    first, second, filters = _transform(shape)
    rows, step = shape.window // shape.row, shape.hop // shape.row
    frame = np.arange(rows) + (context + shape.hop - shape.window) // shape.row
    if graph.streaming:
        index = frame + step * np.arange(TICK_SAMPLES // shape.hop)[:, None]
        framed = graph("Gather", graph("Reshape", audio, [0, -1, shape.row]), index, axis=1)
        size: str | list[int] = [-1, 1, len(index), shape.bands]
    else:
        length = graph("Sub", graph("Shape", audio, start=1), [context])
        starts = graph(
            "Range",
            np.int64(0),
            graph("Squeeze", graph("Div", length, [shape.row])),
            np.int64(step),
        )
        indices = graph("Add", graph("Unsqueeze", starts, [1]), frame)
        framed = graph("Gather", graph("Reshape", audio, [0, -1, shape.row]), indices, axis=1)
        size = graph("Concat", graph("Shape", audio, end=1), [1, -1, shape.bands], axis=0)
    columns = graph("Transpose", graph("Reshape", framed, [-1, shape.row]))
    halfway = graph("MatMul", graph("Reshape", columns, [shape.row, -1, rows]), first)
    parts = graph("Gemm", graph("Reshape", halfway, [2 * shape.row, -1]), second, transA=1)
    squares = graph("Reshape", graph("Mul", parts, parts), [-1, shape.window])
    return graph("Reshape", graph("MatMul", squares, filters), size)


def loudest(graph: Graph, power: str) -> str:
    """Return the strongest cell of each spectrogram, shape (batch, 1, 1, 1)."""
    return graph("Add", graph("ReduceMax", power, axes=[2, 3]), LEAST_POWER)


def compressed(graph: Graph, power: str, peak: str, range_db: float) -> str:
    """Return levels from 0, for `range_db` below `peak` or less, upward in natural logarithms."""
    lowest = graph("Mul", peak, math.pow(10, -range_db / 10))
    return graph("Log", graph("Add", graph("Div", power, lowest), 1.0))
