"""Running a graph on whole clips, or tick by tick on a batch of streams."""

from collections.abc import Sequence

import numpy as np

from edgecl.arrays import FloatArray
from edgecl.runtime.graph import NEXT, Graph
from edgecl.runtime.session import open_session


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


class StreamRunner:
    """Runs a streaming graph, and carries its state. It begins with no streams."""

    def __init__(self, graph: Graph) -> None:
        self._session = open_session(graph.serialize())
        states = self._session.get_inputs()[1:]
        self.state = {entry.name: np.zeros((0, *entry.shape[1:]), np.float32) for entry in states}
        self._outputs = [self._session.get_outputs()[0].name, *(NEXT + name for name in self.state)]
        self._keys: Sequence[int] = ()

    def __call__(self, ticks: FloatArray, keys: Sequence[int] = (0,)) -> FloatArray:
        """Advance by (streams, 2400) samples, and return the first output.

        `keys` name the streams. A new key starts afresh, and one that is left out is forgotten.
        """
        if keys != self._keys:
            self._regroup(keys)
        result, *state = self._session.run(self._outputs, {"audio": ticks, **self.state})
        self.state = dict(zip(self.state, state, strict=True))
        return result

    def reset(self) -> None:
        self._regroup(())

    def continue_from(self, other: "StreamRunner") -> None:
        """Take over another runner's streams, if its graph has the same kind of state."""
        mine, theirs = (
            {name: x.shape[1:] for name, x in run.state.items()} for run in (self, other)
        )
        if mine == theirs:
            self.state, self._keys = other.state, other._keys

    def _regroup(self, keys: Sequence[int]) -> None:
        places = {key: row for row, key in enumerate(self._keys)}
        rows = np.array([places.get(key, -1) for key in keys], int)
        self.state = {
            name: np.concatenate([values, np.zeros((1, *values.shape[1:]), np.float32)])[rows]
            for name, values in self.state.items()
        }
        self._keys = keys
