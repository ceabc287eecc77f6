"""Teach a device a sound in seconds. It says what it hears and where."""

import os

# ONNX Runtime's Linux builds send telemetry unless this is set before their first import.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"
