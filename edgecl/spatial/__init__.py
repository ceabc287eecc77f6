"""Direction votes, peaks, tracks and steering."""
