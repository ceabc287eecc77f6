"""Finding audio that a driver dropped without saying so, by comparing frames with the clock."""

WINDOW_S = 1  # long enough for a backlog to be delivered, which is a delay and not a loss
MIN_GAP_S = 0.25  # above the jitter of a sound server
MAX_DRIFT = 1e-3  # a sound card's crystal is within a tenth of this


class GapFinder:
    """Watches the lag of audio behind the clock. A loss raises it for good; a delay does not."""

    def __init__(self) -> None:
        self._usual_lag_s: float | None = None
        self._window_start_s = 0.0
        self._lags_s: list[float] = []

    def lost_s(self, clock_s: float, audio_s: float) -> float:
        """Note that `audio_s` of audio had arrived by `clock_s`, and return any loss now sure."""
        if self._usual_lag_s is None:
            self._usual_lag_s = clock_s - audio_s
        if not self._lags_s:
            self._window_start_s = clock_s
        self._lags_s.append(clock_s - audio_s)
        if clock_s - self._window_start_s < WINDOW_S:
            return 0
        rise_s = min(self._lags_s) - self._usual_lag_s
        self._lags_s.clear()
        if rise_s >= MIN_GAP_S:
            self._usual_lag_s += rise_s
            return rise_s
        self._usual_lag_s += min(rise_s, MAX_DRIFT * WINDOW_S)
        return 0
