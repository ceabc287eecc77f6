"""A small builder for ONNX graphs."""

import importlib.machinery
import importlib.util
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


def _onnx_messages() -> Any:
    """Load ONNX's protobuf classes alone. The whole package takes longer than a command should."""
    package = importlib.util.find_spec("onnx")
    assert package
    spec = importlib.machinery.PathFinder.find_spec(
        "onnx_ml_pb2", package.submodule_search_locations
    )
    assert spec
    assert spec.loader
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


onnx = _onnx_messages()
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
        """Add a node, whose attributes are integers or lists of them. Return its output's name."""
        return self._node(f"{operator}_{len(self._proto.node)}", operator, inputs, attributes)

    def input(self, name: str, shape: Shape) -> str:
        """Declare an input. `shape` leaves out the batch."""
        self._proto.input.append(_declaration(name, shape))
        return name

    def output(self, name: str, value: str, shape: Shape, *, first: bool = False) -> None:
        self._node(name, "Identity", [value], {})
        self._proto.output.insert(
            0 if first else len(self._proto.output), _declaration(name, shape)
        )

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
        model = onnx.ModelProto(graph=self._proto, ir_version=IR_VERSION, producer_name="edgecl")
        model.opset_import.add(domain="", version=OPSET)
        for key, value in (metadata or {}).items():
            model.metadata_props.add(key=key, value=value)
        return model.SerializeToString()

    def _node(
        self, name: str, operator: str, inputs: Sequence[Value], attributes: Mapping[str, Any]
    ) -> str:
        names = [self._named(value) for value in inputs]
        node = self._proto.node.add(name=name, op_type=operator, input=names, output=[name])
        for key, value in attributes.items():
            if isinstance(value, Sequence):
                node.attribute.add(name=key, type="INTS", ints=value)
            else:
                node.attribute.add(name=key, type="INT", i=value)
        return name

    def _named(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        array = np.asarray(value)
        if array.dtype.kind == "f":
            array = array.astype(np.float32)
        name = f"constant_{len(self._proto.initializer)}"
        kind = (
            FLOAT
            if array.dtype.kind == "f"
            else getattr(onnx.TensorProto, array.dtype.name.upper())
        )
        self._proto.initializer.add(
            name=name, dims=array.shape, data_type=kind, raw_data=array.tobytes()
        )
        return name


def _declaration(name: str, shape: Shape) -> Any:
    sizes = [{"dim_param" if isinstance(x, str) else "dim_value": x} for x in ("batch", *shape)]
    tensor = {"elem_type": FLOAT, "shape": {"dim": sizes}}
    return onnx.ValueInfoProto(name=name, type={"tensor_type": tensor})
