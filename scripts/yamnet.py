"""YAMNet's published architecture with random weights: the peer in `compare_speed.py`.

Weights do not affect timing. Every choice favours the peer: batch norm is folded away, the input
is already at its 16 kHz, the front end uses NumPy's FFT, a stream transforms each frame once, and
a clip's last partial window is dropped instead of padded.
"""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from onnx import helper, numpy_helper

from edgecl.arrays import FloatArray
from edgecl.audio.spectra import hann, mel_filters
from edgecl.runtime.session import open_session

RATE = 16_000
WINDOW, HOP, FFT_SIZE, BANDS = 400, 160, 512, 64
PATCH_FRAMES, PATCH_HOP = 96, 48  # 0.96 s windows, every 0.48 s
STEM_CHANNELS, CLASSES = 32, 521
# MobileNet v1: the output channels and stride of each depthwise-separable block.
BLOCKS = [(64, 1), (128, 2), (128, 1), (256, 2), (256, 1), (512, 2), *[(512, 1)] * 5]
BLOCKS += [(1024, 2), (1024, 1)]


def float_graph() -> onnx.ModelProto:
    """Return the network from log-mel `patches` (batch, 1, 96, 64) to `scores` (batch, 521)."""
    rng = np.random.default_rng(0)
    nodes: list[onnx.NodeProto] = []
    weights: list[onnx.TensorProto] = []

    def conv(source: str, inputs: int, outputs: int, size: int, stride: int, groups: int) -> str:
        name, shape = f"conv{len(nodes)}", (outputs, inputs // groups, size, size)
        kernels = rng.normal(0, (2 / np.prod(shape[1:])) ** 0.5, shape).astype(np.float32)
        weights.append(numpy_helper.from_array(kernels, f"{name}_w"))
        weights.append(numpy_helper.from_array(np.full(outputs, 0.01, np.float32), f"{name}_b"))
        pads = [size // 2 if stride == 1 else 0] * 2 + [size // 2] * 2  # TensorFlow's "same"
        sources = [source, f"{name}_w", f"{name}_b"]
        nodes.append(
            helper.make_node("Conv", sources, [name], strides=[stride] * 2, pads=pads, group=groups)
        )
        return name

    def apply(operator: str, source: str, name: str = "") -> str:
        nodes.append(helper.make_node(operator, [source], [name or f"{source}_{operator}"]))
        return nodes[-1].output[0]

    layer, width = apply("Relu", conv("patches", 1, STEM_CHANNELS, 3, 2, 1)), STEM_CHANNELS
    for channels, stride in BLOCKS:
        layer = apply("Relu", conv(layer, width, width, 3, stride, width))
        layer, width = apply("Relu", conv(layer, width, channels, 1, 1, 1)), channels
    logits = conv(apply("GlobalAveragePool", layer), width, CLASSES, 1, 1, 1)
    apply("Sigmoid", apply("Flatten", logits), "scores")
    real = onnx.TensorProto.FLOAT
    patches = helper.make_tensor_value_info("patches", real, ["batch", 1, PATCH_FRAMES, BANDS])
    scores = helper.make_tensor_value_info("scores", real, ["batch", CLASSES])
    graph = helper.make_graph(nodes, "yamnet", [patches], [scores], weights)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)


def int8_graph() -> onnx.ModelProto:
    """Return the same network, statically quantized by ONNX Runtime's own tool."""
    from onnxruntime import quantization

    patches = np.random.default_rng(0).normal(0, 2, (4, 1, PATCH_FRAMES, BANDS))
    batch: dict[str, FloatArray] = {"patches": patches.astype(np.float32)}
    batches = iter([batch])

    class Calibration:
        def get_next(self) -> dict[str, FloatArray] | None:
            return next(batches, None)

    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(float_graph(), source)
        quantization.quant_pre_process(source, source, skip_symbolic_shape=True)
        quantization.quantize_static(
            source,
            target,
            Calibration(),
            quant_format=quantization.QuantFormat.QOperator,
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
        )
        return onnx.load(target)


class Yamnet:
    """From 16 kHz float32 samples to scores, on one thread."""

    def __init__(self, graph: onnx.ModelProto) -> None:
        self._session = open_session(graph.SerializeToString())
        self._window = hann(WINDOW)
        self._filters = mel_filters(BANDS, FFT_SIZE, low_hz=125, high_hz=7500, rate=RATE)
        self._tail: FloatArray = np.zeros(2 * HOP, np.float32)
        self._patch: FloatArray = np.zeros((PATCH_FRAMES, BANDS), np.float32)

    def classify(self, samples: FloatArray) -> FloatArray:
        """Return the mean scores of a clip's windows."""
        patches = sliding_window_view(self._log_mel(samples), (PATCH_FRAMES, BANDS))[::PATCH_HOP]
        return self._scores(np.ascontiguousarray(patches)).mean(axis=0)

    def push(self, block: FloatArray) -> FloatArray:
        """Return the scores of the window that ends with `block`, a whole number of hops long."""
        samples = np.concatenate([self._tail, block])
        self._tail = samples[-len(self._tail) :]
        self._patch = np.concatenate([self._patch, self._log_mel(samples)])[-PATCH_FRAMES:]
        return self._scores(self._patch[None, None])[0]

    def _log_mel(self, samples: FloatArray) -> FloatArray:
        frames = sliding_window_view(samples, WINDOW)[::HOP]
        padded = np.zeros((len(frames), FFT_SIZE), np.float32)
        np.multiply(frames, self._window, out=padded[:, :WINDOW])
        # A scaled transform keeps NumPy in single precision, which is faster.
        return np.log(np.abs(np.fft.rfft(padded, norm="ortho")) @ self._filters + 0.001)

    def _scores(self, patches: FloatArray) -> FloatArray:
        return self._session.run(None, {"patches": patches})[0]
