"""The rate at which edgecl hears, and how often it decides."""

SAMPLE_RATE = 24_000
TICKS_PER_S = 10  # one tick is also one frame of a DCASE label file
TICK_SAMPLES = SAMPLE_RATE // TICKS_PER_S
TICK_S = 1 / TICKS_PER_S
