"""Graph pieces for the Hebbian layers."""

import numpy as np

from edgecl.model.extractor import Layer, quantize_rows
from edgecl.model.settings import LayerShape
from edgecl.runtime.graph import Graph

ZERO = np.uint8(0)


def hebbian_layer(
    graph: Graph, maps: str, layer: Layer, shape: LayerShape, *, name: str, bands: int, int8: bool
) -> str:
    """Convolve and pool `maps` of shape (batch, channels, frames, bands). It never looks ahead."""
    weights, biases = layer.folded()
    size = (shape.kernels, -1, shape.frames, shape.bands)
    past = shape.frames - shape.stride
    if graph.streaming:
        channels = weights.shape[1] // (shape.frames * shape.bands)
        maps, past = graph.with_context(maps, name, [channels, past, bands], axis=2), 0
    geometry = {"pads": [past, shape.bands // 2, 0, shape.bands // 2], "strides": [shape.stride, 1]}
    pool = dict.fromkeys(("kernel_shape", "strides"), (shape.pool_frames, shape.pool_bands))
    if not int8 or weights.shape[1] == shape.frames * shape.bands:  # one channel is slow in int8
        convolved = graph("Conv", maps, weights.reshape(size), biases, **geometry)
        return graph("MaxPool", graph("Relu", convolved), **pool)
    step_in, step_out = layer.ceilings / 255
    codes, scales = quantize_rows(weights)
    # Rounding moves each kernel's response to the mean patch; the biases take that back.
    biases = biases + (weights - codes * scales[:, None]) @ layer.centre
    # Scaled apart, or ONNX Runtime moves the rounding before a float layer's pooling: that is slow.
    steps = graph("Mul", maps, 1 / step_in)
    convolved = graph(
        "QLinearConv",
        *(graph("QuantizeLinear", steps, 1.0, ZERO), step_in, ZERO),
        *(codes.reshape(size), scales, np.zeros(shape.kernels, np.int8)),
        *(step_out, ZERO),  # unsigned outputs stop at zero, which is the Relu
        np.rint(biases / (scales * step_in)).astype(np.int32),
        **geometry,
    )
    return graph("DequantizeLinear", graph("MaxPool", convolved, **pool), step_out, ZERO)


def tick_summary(graph: Graph, maps: str, shape: LayerShape, *, frames: int, bands: int) -> str:
    """Average a layer's output, with `frames` to a tick, into (batch, ticks, features)."""
    cell = [frames, bands // shape.summary_bands]
    if cell != [1, 1]:
        maps = graph("AveragePool", maps, kernel_shape=cell, strides=cell)
    if not graph.streaming:  # with a single tick, the order is already right
        maps = graph("Transpose", maps, perm=[0, 2, 1, 3])
    return graph("Reshape", maps, [0, -1, shape.kernels * shape.summary_bands])
