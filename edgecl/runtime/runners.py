"""Running a graph on whole clips, or tick by tick on a batch of streams."""

from collections.abc import Sequence

import numpy as np
from onnxruntime import InferenceSession, OrtValue

from edgecl.arrays import FloatArray
from edgecl.audio.clock import TICK_SAMPLES
from edgecl.runtime.graph import NEXT, Graph
from edgecl.runtime.session import open_session

State = dict[str, FloatArray]


class Runner:
    """Runs a graph with one input and no state."""

    def __init__(self, graph: Graph) -> None:
        self._session = open_session(graph.serialize())
        self._input = self._session.get_inputs()[0].name

    def __call__(self, batch: FloatArray) -> FloatArray:
        """Return the first output."""
        return self.all_outputs(batch)[0]

    def all_outputs(self, batch: FloatArray) -> list[FloatArray]:
        return self._session.run(None, {self._input: batch})


class _Bound:
    """Buffers for the input, the state and the first output of one call, bound to a session."""

    def __init__(self, session: InferenceSession, inputs: State, outputs: State) -> None:
        self.inputs, self.outputs, self.binding = inputs, outputs, session.io_binding()
        self._values = [OrtValue.ortvalue_from_numpy(x) for x in (inputs | outputs).values()]
        for name, value in zip(inputs | outputs, self._values, strict=True):
            bind = (
                self.binding.bind_ortvalue_input
                if name in inputs
                else self.binding.bind_ortvalue_output
            )
            bind(name, value)


class StreamRunner:
    """Runs a streaming graph, and carries its state. It begins with no streams.

    Two sets of buffers take turns as the state and the next state. Handing arrays in and out at
    every call would cost a tenth of the time.
    """

    def __init__(self, graph: Graph) -> None:
        self._session = open_session(graph.serialize())
        self._shapes = {entry.name: entry.shape[1:] for entry in self._session.get_inputs()[1:]}
        self._result = self._session.get_outputs()[0]
        self._pairs: dict[int, list[tuple[State, _Bound]]] = {}  # by the number of streams
        self._keys: Sequence[int] = ()
        self.state = self._zeros(0)

    def __call__(self, ticks: FloatArray, keys: Sequence[int] = (0,)) -> FloatArray:
        """Advance by (streams, 2400) samples, and return the first output.

        `keys` name the streams. A new key starts afresh, and one that is left out is forgotten.
        """
        if keys != self._keys:
            self._regroup(self.state, self._keys, keys)
        pair = self._pairs[len(keys)]
        bound = pair[0][1]
        bound.inputs["audio"][:] = ticks
        self._session.run_with_iobinding(bound.binding)
        pair.reverse()
        self.state = pair[0][0]
        return bound.outputs[self._result.name].copy()

    def reset(self) -> None:
        self.state, self._keys = self._zeros(0), ()

    def continue_from(self, other: StreamRunner) -> None:
        """Take over another runner's streams, if its graph has the same kind of state."""
        if self._shapes == other._shapes and other._keys:
            self._regroup(other.state, other._keys, other._keys)

    def _regroup(self, state: State, old_keys: Sequence[int], keys: Sequence[int]) -> None:
        if len(keys) not in self._pairs:
            self._pairs[len(keys)] = self._pair(len(keys))
        places = {key: row for row, key in enumerate(old_keys)}
        rows = [row for row, key in enumerate(keys) if key in places]
        old_rows = [places[keys[row]] for row in rows]
        self.state, self._keys = self._pairs[len(keys)][0][0], keys
        for name, values in self.state.items():
            kept = state[name][old_rows]
            values.fill(0)
            values[rows] = kept

    def _pair(self, streams: int) -> list[tuple[State, _Bound]]:
        audio = {"audio": np.zeros((streams, TICK_SAMPLES), np.float32)}
        result = {self._result.name: np.zeros((streams, self._result.shape[1]), np.float32)}
        first, second = self._zeros(streams), self._zeros(streams)
        return [
            (now, _Bound(self._session, audio | now, result | {NEXT + k: then[k] for k in then}))
            for now, then in ((first, second), (second, first))
        ]

    def _zeros(self, streams: int) -> State:
        return {name: np.zeros((streams, *x), np.float32) for name, x in self._shapes.items()}
