"""Labelled recordings on disk: class folders, label tables and published layouts."""
