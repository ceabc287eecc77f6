"""ONNX graphs, the streaming engines and events."""
