"""How edgecl runs ONNX graphs."""

from pathlib import Path

import onnxruntime


def open_session(model: bytes | Path) -> onnxruntime.InferenceSession:
    """Open a graph on one thread that sleeps between calls.

    The default thread pool spins, which costs a third of a core at ten calls a second.
    """
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
