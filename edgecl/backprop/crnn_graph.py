"""The CRNN as ONNX. Training takes its features from the same front end that is exported."""

import json
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike
from onnx import helper, numpy_helper
from torch import Tensor, nn

from edgecl.audio.clock import SAMPLE_RATE
from edgecl.audio.spectra import hann, mel_filters
from edgecl.backprop.crnn import POOLING, UNITS, Crnn
from edgecl.runtime.crnn import BANDS, CHANNELS, FEATURES, HOP, KIND

FFT_SIZE = 1024
POWER_FLOOR = 1e-10  # -100 dB, below the rounding noise of 16-bit audio
OPSET, IR_VERSION = 17, 8
END = 2**62
AUDIO_SHAPE = ["samples", CHANNELS]


class _Graph:
    """Collects nodes. An input is a name, or a value that becomes a constant."""

    def __init__(self) -> None:
        self._nodes: list[onnx.NodeProto] = []
        self._constants: list[onnx.TensorProto] = []

    def __call__(self, op: str, *inputs: ArrayLike | Tensor, name: str = "", **options: Any) -> str:
        name = name or f"{op}_{len(self._nodes)}"
        self._nodes.append(helper.make_node(op, [*map(self._named, inputs)], [name], **options))
        return name

    def _named(self, value: ArrayLike | Tensor) -> str:
        if isinstance(value, str):
            return value
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        array = array.astype(np.float32 if array.dtype.kind == "f" else np.int64)
        self._constants.append(numpy_helper.from_array(array, f"constant_{len(self._constants)}"))
        return self._constants[-1].name

    def model(self, inputs: dict[str, Any], outputs: dict[str, Any]) -> onnx.ModelProto:
        ends = (
            [
                helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, s)
                for name, s in end.items()
            ]
            for end in (inputs, outputs)
        )
        graph = helper.make_graph(self._nodes, "crnn", next(ends), next(ends), self._constants)
        opsets = [helper.make_opsetid("", OPSET)]
        return helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)


def front_end_graph() -> bytes:
    """Return a graph from `audio` to `features`, with a frame for every hop after the first."""
    graph = _Graph()
    graph("Identity", _front_end(graph), name="features")
    model = graph.model({"audio": AUDIO_SHAPE}, {"features": ["frames", BANDS, FEATURES]})
    return model.SerializeToString()


def crnn_graph(network: Crnn) -> bytes:
    """Return the whole system, as `edgecl.runtime.crnn` describes it."""
    graph = _Graph()
    features = graph("Concat", "past", _front_end(graph), axis=0, name="features")
    images = graph("Div", graph("Sub", features, network.mean), network.deviation)
    images = graph("Unsqueeze", graph("Transpose", images, perm=[2, 0, 1]), [0])
    convolutions = [layer for layer in network.convolutions if isinstance(layer, nn.Conv2d)]
    norms = [layer for layer in network.convolutions if isinstance(layer, nn.BatchNorm2d)]
    for convolution, pooling, norm in zip(convolutions, POOLING, norms, strict=True):
        images = graph("Conv", images, convolution.weight, pads=[1] * 4)
        images = graph("MaxPool", images, kernel_shape=pooling, strides=pooling)
        state = norm.state_dict()
        terms = [state[name] for name in ("weight", "bias", "running_mean", "running_var")]
        images = graph("Relu", graph("BatchNormalization", images, *terms, epsilon=norm.eps))
    sequence = graph("Transpose", images, perm=[2, 0, 3, 1])
    for layer in range(network.gru.num_layers):
        sequence = _gru(graph, graph("Reshape", sequence, [0, 1, -1]), network.gru, layer)
    hidden = graph("ReduceProd", graph("Tanh", sequence), axes=[1, 2], keepdims=0)
    for linear in (network.hidden, network.head):
        hidden = graph("Gemm", hidden, linear.weight, linear.bias, transB=1)
    graph("Reshape", graph("Tanh", hidden), [0, -1, 3], name="accdoa")
    model = graph.model(
        {"audio": AUDIO_SHAPE, "past": ["past_frames", BANDS, FEATURES]},
        {"accdoa": ["ticks", len(network.labels), 3], "features": ["frames", BANDS, FEATURES]},
    )
    about = {"kind": KIND, "sample_rate": str(SAMPLE_RATE), "labels": json.dumps(network.labels)}
    helper.set_model_props(model, about)
    return model.SerializeToString()


def _front_end(graph: _Graph) -> str:
    """Add four log-mel channels and three of intensity, shape (frames, BANDS, FEATURES)."""
    bins = FFT_SIZE // 2 + 1
    hops = graph("Reshape", graph("Transpose", "audio"), [CHANNELS, -1, HOP])
    halves = (graph("Slice", hops, [start], [stop], [1]) for start, stop in ((0, -1), (1, END)))
    frames = graph("Concat", *halves, axis=2)
    # ONNX Runtime multiplies by the transform's matrix faster than it runs its DFT operator.
    transform = np.fft.rfft(np.diag(hann(2 * HOP)), FFT_SIZE)
    parts = graph("MatMul", frames, np.hstack([transform.real, transform.imag]))

    def real_product(first: str) -> str:
        products = graph("Reshape", graph("Mul", first, parts), [0, 0, 2, bins])
        return graph("ReduceSum", products, [2], keepdims=0)

    power = graph("Add", real_product(parts), POWER_FLOOR)
    weighted = graph("Mul", power, np.reshape([1, 1 / 3, 1 / 3, 1 / 3], (-1, 1, 1)))
    intensity = graph("Slice", real_product(graph("Slice", parts, [0], [1])), [1], [END])
    intensity = graph("Div", intensity, graph("ReduceSum", weighted, [0]))
    filters = mel_filters(BANDS, FFT_SIZE)
    decibels = graph("Mul", graph("Log", graph("MatMul", power, filters)), 10 / np.log(10))
    channels = graph("Concat", decibels, graph("MatMul", intensity, filters), axis=0)
    return graph("Transpose", channels, perm=[1, 2, 0])


def _gru(graph: _Graph, sequence: str, gru: nn.GRU, layer: int) -> str:
    """Add one bidirectional layer, whose output has shape (ticks, 2, 1, UNITS)."""
    # PyTorch orders the gates reset, update, new; ONNX orders them update, reset, new.
    order = np.arange(3 * UNITS).reshape(3, UNITS)[[1, 0, 2]].ravel()
    state = gru.state_dict()
    inputs, recurrent, *biases = (
        np.stack([state[f"{name}_l{layer}{way}"].numpy()[order] for way in ("", "_reverse")])
        for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    options: dict[str, Any] = {"direction": "bidirectional", "linear_before_reset": 1}
    return graph(
        "GRU", sequence, inputs, recurrent, np.hstack(biases), hidden_size=UNITS, **options
    )
