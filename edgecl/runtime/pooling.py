"""Graph pieces that pool each tick's features over a clip, or over the sound so far."""

from edgecl.audio.clock import TICK_SAMPLES
from edgecl.model.settings import Settings
from edgecl.runtime.graph import FLOAT, Graph, Value
from edgecl.runtime.spectrogram import LEAST_POWER

GATE_BANDS = 8
GATE_RANGE = 1e-5  # of the peak: the floor is never lower, even after digital silence
MOMENTS = 3


def _gain(level_db: float) -> float:
    return 10 ** (level_db / 10)


def gate(graph: Graph, power: str, loudest: str, peak: str, settings: Settings) -> str:
    """Divide a stream into sounds and the stretches of background between them.

    Return 0 where a tick begins a new stretch, and otherwise 1. The state `countdown` stands at
    `pause_ticks` whenever a tick rises above the noise floor, and is 0 in the background.
    """
    shape = settings.branches[0]
    cell = [TICK_SAMPLES // shape.hop, shape.bands // GATE_BANDS]
    levels = graph("AveragePool", power, kernel_shape=cell, strides=cell)
    least = graph("Mul", graph("Max", loudest, peak), GATE_RANGE)
    before, age = graph.input("countdown", [1, 1, 1]), graph.input("age", [1, 1, 1])
    settled = graph("Greater", age, float(settings.settled_ticks))
    sinking = graph("Where", settled, _gain(-settings.settling_db), _gain(-settings.floor_rise_db))
    raised = graph("Add", levels, least)
    # The floor's inverse is kept, so that a state of zeros means that nothing has been heard.
    quietness = graph("Mul", graph.input("quietness", [1, 1, GATE_BANDS]), sinking)
    quietness = graph("Max", quietness, graph("Reciprocal", raised))
    quietness = graph.carry("quietness", graph("Min", quietness, graph("Reciprocal", least)))
    rise = graph("ReduceMax", graph("Mul", levels, quietness), axes=[3])
    audible = graph("Cast", graph("Greater", rise, _gain(settings.onset_db)), to=FLOAT)
    countdown = graph(
        "Max", graph("Sub", before, 1.0), graph("Mul", audible, float(settings.pause_ticks))
    )
    unchanged = graph(
        "Equal", graph("Sign", before), graph("Sign", graph.carry("countdown", countdown))
    )
    no_takeover = graph("Less", loudest, graph("Mul", peak, _gain(settings.takeover_db)))
    emerges = graph("And", settled, _over_recent_peaks(graph, raised, settings))
    same = graph("And", graph("And", unchanged, no_takeover), graph("Not", emerges))
    keep = graph("Cast", same, to=FLOAT)
    graph.carry("age", graph("Mul", graph("Add", age, graph("Sign", countdown)), keep))
    return keep


def _over_recent_peaks(graph: Graph, levels: str, settings: Settings) -> str:
    """Return whether any band stands out from a long sound, as a bark does from a washer."""
    bed = graph("Mul", graph.input("bed", [1, 1, GATE_BANDS]), _gain(-settings.bed_fall_db))
    graph.carry("bed", graph("Max", bed, levels))
    rise = graph("ReduceMax", graph("Div", levels, bed), axes=[3])
    return graph("Greater", rise, _gain(settings.emergence_db))


def next_peak(graph: Graph, name: str, loudest: str, keep: Value, settings: Settings) -> str:
    """Return the recent peak, given the state `name` and whether to `keep` it."""
    fall = graph("Mul", keep, _gain(-settings.peak_fall_db))
    return graph.carry(name, graph("Max", loudest, graph("Mul", name, fall)))


def pooled(graph: Graph, features: str, width: int, keep: Value, memory: float) -> str:
    """Return the roots of the mean, deviation and mean change of (batch, ticks, width) features."""
    if graph.streaming:
        earlier = graph.input("features", [1, width])
        graph.carry("features", features)
    else:
        earlier = graph("Pad", features, [0, 1, 0, 0, -1, 0])
    change = graph("Abs", graph("Sub", features, earlier))
    moments = graph("Concat", features, graph("Mul", features, features), change, axis=2)
    if graph.streaming:
        kept = graph("Mul", graph("Reshape", keep, [-1, 1, 1]), memory)
        count = graph("Add", graph("Mul", graph.input("count", [1, 1]), kept), 1.0)
        old = graph.input("moments", [1, MOMENTS * width])
        step = graph("Div", graph("Sub", moments, old), graph.carry("count", count))
        # Without the least step up, long silences decay into denormal numbers, which are slow.
        moments = graph.carry("moments", graph("Add", graph("Add", old, step), LEAST_POWER))
    else:
        # As a product, because ReduceMean over this axis is five times slower.
        ticks = graph("Shape", moments, start=1, end=2)
        share = graph("Reciprocal", graph("Cast", ticks, to=FLOAT))
        moments = graph(
            "MatMul", graph("Expand", share, graph("Concat", [1], ticks, axis=0)), moments
        )
    mean, square, change = (
        graph("Slice", moments, [n * width], [(n + 1) * width], [2]) for n in range(MOMENTS)
    )
    deviation = graph("Sqrt", graph("Abs", graph("Sub", square, graph("Mul", mean, mean))))
    return graph(
        "Flatten", graph("Sqrt", graph("Abs", graph("Concat", mean, deviation, change, axis=2)))
    )
