"""Continual-learning and SELD scores."""
