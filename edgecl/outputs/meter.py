"""A level meter in text."""

CELLS, RANGE_DB = 12, 72


def level_meter(level_db: float | None) -> str:
    """Return a bar and the level relative to full scale, or for None an empty bar."""
    if level_db is None:
        return "░" * CELLS
    filled = min(max(round(CELLS * (1 + level_db / RANGE_DB)), 0), CELLS)
    return f"{'█' * filled:░<{CELLS}} {round(level_db):4d} dB"
