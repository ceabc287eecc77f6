"""A small builder for ONNX graphs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray
from onnx import helper, numpy_helper

OPSET, IR_VERSION = 17, 8  # what ONNX Runtime has read since 1.12
FLOAT = onnx.TensorProto.FLOAT
NEXT = "next_"  # state `x` comes back as the output `next_x`

# A tensor's name, or a constant: a float, a list of int64, or an array.
Value = str | float | list[int] | NDArray[Any] | np.generic
Shape = Sequence[int | str]


class Graph:
    """Collects nodes. A streaming graph hands its context on as state; others pad with zeros."""

    def __init__(self, *, streaming: bool) -> None:
        self.streaming = streaming
        self._proto = onnx.GraphProto(name="edgecl")

    def __call__(self, operator: str, *inputs: Value, **attributes: Any) -> str:
        """Add a node and return the name of its output."""
        name = f"{operator}_{len(self._proto.node)}"
        names = [self._named(value) for value in inputs]
        self._proto.node.append(helper.make_node(operator, names, [name], name, **attributes))
        return name

    def input(self, name: str, shape: Shape) -> str:
        """Declare an input. `shape` leaves out the batch."""
        self._proto.input.append(helper.make_tensor_value_info(name, FLOAT, ["batch", *shape]))
        return name

    def output(self, name: str, value: str, shape: Shape, *, first: bool = False) -> None:
        self._proto.node.append(helper.make_node("Identity", [value], [name]))
        declared = helper.make_tensor_value_info(name, FLOAT, ["batch", *shape])
        self._proto.output.insert(0 if first else len(self._proto.output), declared)

    def carry(self, state: str, value: str) -> str:
        """Hand `value` to the next call as the input `state`, and return it."""
        declared = next(entry for entry in self._proto.input if entry.name == state)
        shape = [dimension.dim_value for dimension in declared.type.tensor_type.shape.dim[1:]]
        self.output(NEXT + state, value, shape)
        return value

    def with_context(self, value: str, name: str, shape: Sequence[int], *, axis: int) -> str:
        """Put what came just before `value` in front of it. `shape` is that context's."""
        length = shape[axis - 1]
        joined = self("Concat", self.input(name, shape), value, axis=axis)
        self.carry(name, self("Slice", joined, [-length], [2**31], [axis]))
        return joined

    def serialize(self, metadata: Mapping[str, str] | None = None) -> bytes:
        model = helper.make_model(
            self._proto,
            opset_imports=[helper.make_opsetid("", OPSET)],
            ir_version=IR_VERSION,
            producer_name="edgecl",
        )
        helper.set_model_props(model, dict(metadata or {}))
        return model.SerializeToString()

    def _named(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        if array.dtype.kind == "f":
            array = array.astype(np.float32)
        name = f"constant_{len(self._proto.initializer)}"
        self._proto.initializer.append(numpy_helper.from_array(array, name))
        return name
