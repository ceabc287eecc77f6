"""What the papers train by backpropagation. Needs the `train` extra."""
