"""The graph pieces put together. Teaching, running and exporting all build from here."""

from dataclasses import dataclass

from edgecl.audio.clock import TICK_SAMPLES
from edgecl.model.extractor import Extractor
from edgecl.model.head import Head
from edgecl.model.settings import Use
from edgecl.runtime import pooling, scoring, spectrogram
from edgecl.runtime.graph import Graph, Value
from edgecl.runtime.layers import hebbian_layer, tick_summary


@dataclass(frozen=True)
class Network:
    """A graph from `audio` up to pooled statistics, with no outputs but its state yet."""

    graph: Graph
    statistics: str
    width: int  # how many statistics there are
    maps: list[list[str]]  # for each branch: its spectrogram, then each layer's output


def build_network(extractor: Extractor, use: Use, *, int8: bool = False) -> Network:
    """A clip is taken whole. A stream comes a tick at a time, and so does a track, which is one
    sound from its first tick and so needs no gate."""
    settings, graph = extractor.settings, Graph(streaming=use != "clip")
    audio = graph.input("audio", [TICK_SAMPLES if graph.streaming else "samples"])
    context = max(shape.window - shape.hop for shape in settings.branches)
    audio = spectrogram.whole_ticks(graph, audio, context=context)
    keep: Value = 1.0
    memory = settings.track_memory if use == "track" else settings.memory
    range_db = settings.track_range_db if use == "track" else settings.range_db
    summaries, maps, width = [], [], 0
    for branch, shape in enumerate(settings.branches):
        power = spectrogram.mel_power(graph, audio, shape, context=context)
        peak = loudest = spectrogram.loudest(graph, power)
        if graph.streaming:
            state = graph.input(f"peak_{branch}", [1, 1, 1])
            if use == "stream" and not branch:
                keep = pooling.gate(graph, power, loudest, state, settings)
            peak = pooling.next_peak(graph, state, loudest, keep, settings)
        outputs = [spectrogram.compressed(graph, power, peak, range_db)]
        frames, bands = TICK_SAMPLES // shape.hop, shape.bands
        for depth, (layer, size) in enumerate(
            zip(extractor.branches[branch], shape.layers, strict=True)
        ):
            name = f"context_{branch}_{depth}"
            outputs.append(
                hebbian_layer(graph, outputs[-1], layer, size, name=name, bands=bands, int8=int8)
            )
            frames, bands = frames // (size.stride * size.pool_frames), bands // size.pool_bands
            if size.summary_bands:
                summaries.append(tick_summary(graph, outputs[-1], size, frames=frames, bands=bands))
                width += size.kernels * size.summary_bands
        maps.append(outputs)
    features = graph("Concat", *summaries, axis=2)
    statistics = pooling.pooled(graph, features, width, keep, memory)
    return Network(graph, statistics, pooling.MOMENTS * width, maps)


def statistics_graph(extractor: Extractor, use: Use, *, int8: bool = False) -> Graph:
    """Return a graph whose output is `statistics`."""
    network = build_network(extractor, use, int8=int8)
    network.graph.output("statistics", network.statistics, [network.width], first=True)
    return network.graph


def embedding_graph(extractor: Extractor, use: Use) -> Graph:
    """Return a graph from `statistics` to `embeddings`."""
    graph, projection = Graph(streaming=False), extractor.projections[use]
    embeddings = scoring.embedding(
        graph, graph.input("statistics", [len(projection.step)]), projection
    )
    graph.output("embeddings", embeddings, [len(projection.scales)])
    return graph


def scores_graph(extractor: Extractor, use: Use, head: Head, *, int8: bool = False) -> Graph:
    """Return a graph whose first output is `scores`."""
    network = build_network(extractor, use, int8=int8)
    graph = network.graph
    embeddings = scoring.embedding(graph, network.statistics, extractor.projections[use])
    graph.output("scores", scoring.scores(graph, embeddings, head), [len(head.biases)], first=True)
    return graph
