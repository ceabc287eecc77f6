"""What a model is, and its file."""
