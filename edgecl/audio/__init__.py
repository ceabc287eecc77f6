"""Files, pipes, microphones, channel layouts and resampling."""
