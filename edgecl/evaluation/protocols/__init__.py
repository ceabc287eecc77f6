"""The papers' experiments and the speed benchmark."""
