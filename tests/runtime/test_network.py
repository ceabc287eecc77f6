import numpy as np
import onnx
import pytest
from scipy.signal import correlate, get_window

from edgecl.audio.blocks import as_ticks
from edgecl.audio.spectra import mel_filters
from edgecl.model.file import SEED, read_model
from edgecl.model.settings import Settings
from edgecl.runtime.graph import Graph
from edgecl.runtime.layers import hebbian_layer
from edgecl.runtime.network import statistics_graph
from edgecl.runtime.runners import Runner, StreamRunner
from edgecl.runtime.spectrogram import mel_power
from tests.rigs.household import sequence


@pytest.fixture(scope="module")
def extractor():
    return read_model(SEED).extractor


@pytest.mark.parametrize("shape", Settings().branches)
def test_the_two_stage_transform_agrees_with_an_fft(shape):
    context, graph = shape.window - shape.hop, Graph(streaming=False)
    power = mel_power(graph, graph.input("audio", ["samples"]), shape, context=context)
    graph.output("power", power, [1, "frames", shape.bands])
    audio = sequence("bark")[12_000 : 12_000 + context + 4800]
    frames = np.lib.stride_tricks.sliding_window_view(audio, shape.window)[:: shape.hop]
    spectra = np.fft.rfft(frames * get_window("hann", shape.window), 2 * shape.window)[:, 1::2]
    filters = mel_filters(shape.bands, 2 * shape.window)[1::2]
    expected = np.abs(spectra) ** 2 @ (filters / filters.sum(axis=0))
    np.testing.assert_allclose(Runner(graph)(audio[None])[0, 0], expected, rtol=2e-3)


def test_a_folded_layer_is_whitening_then_triangle_then_pooling(extractor):
    layer, shape = extractor.branches[0][1], extractor.settings.branches[0].layers[1]
    maps = np.random.default_rng(0).random((32, 8, 6), np.float32)
    graph = Graph(streaming=False)
    out = hebbian_layer(
        graph, graph.input("maps", maps.shape), layer, shape, name="x", bands=6, int8=False
    )
    graph.output("out", out, [64, 4, 3])
    padded = np.pad(maps, ((0, 0), (2, 0), (1, 1)))  # nothing is added after: it never looks ahead
    units = layer.kernels / np.linalg.norm(layer.kernels, axis=1, keepdims=True)
    weights = units @ layer.whitening.astype(float)
    responses = np.array(
        [correlate(padded, x.reshape(32, 3, 3), "valid")[0] - x @ layer.centre for x in weights]
    )
    triangle = np.maximum(responses - responses.mean(axis=0), 0)
    expected = triangle.reshape(64, 4, 2, 3, 2).max(axis=(2, 4))
    np.testing.assert_allclose(Runner(graph)(maps[None])[0], expected, atol=1e-3)


@pytest.mark.parametrize(("gain", "offset"), [(0.01, 0), (30, 0), (1, 0.2)])
@pytest.mark.parametrize("use", ["clip", "stream"])
def test_level_and_dc_change_nothing(extractor, use, gain, offset):
    def last(audio):
        graph = statistics_graph(extractor, use)
        if use == "clip":
            return Runner(graph)(audio[None])
        return list(map(StreamRunner(graph), as_ticks(audio)[:80, None]))[-1]

    audio = sequence("whistle", "knock", "bark")
    np.testing.assert_allclose(last(gain * audio + np.float32(offset)), last(audio), atol=0.02)


def test_streams_that_come_and_go_do_not_disturb_each_other(extractor):
    ticks = {key: as_ticks(sequence(name)) for key, name in enumerate(("bark", "alarm", "knock"))}
    spans = {0: range(0, 12), 1: range(4, 20), 2: range(12, 16)}
    together, graph = (
        StreamRunner(statistics_graph(extractor, "track")),
        statistics_graph(extractor, "track"),
    )
    alone = {key: StreamRunner(graph) for key in spans}
    for tick in range(20):
        keys = [key for key, span in spans.items() if tick in span]
        for key, row in zip(
            keys, together(np.stack([ticks[x][tick] for x in keys]), keys), strict=True
        ):
            np.testing.assert_allclose(row, alone[key](ticks[key][tick][None])[0], atol=5e-3)


def test_graphs_are_what_the_whole_onnx_package_expects(extractor):
    onnx.checker.check_model(statistics_graph(extractor, "track").serialize(), full_check=True)
