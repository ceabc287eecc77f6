"""From recordings to a model: augmentation, examples, heads and thresholds."""
