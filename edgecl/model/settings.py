"""How audio becomes an embedding. A model has its own copy, so later defaults cannot break it."""

from dataclasses import dataclass, replace
from typing import Any, Literal, Self

Use = Literal["clip", "stream", "track"]
USES: tuple[Use, ...] = ("clip", "stream", "track")


@dataclass(frozen=True)
class LayerShape:
    """One Hebbian layer. Frames run along time and bands along frequency."""

    kernels: int
    frames: int
    bands: int
    stride: int  # in frames
    pool_frames: int
    pool_bands: int
    softening: float  # whitening adds this many mean eigenvalues to each
    summary_bands: int  # how many bands of its output reach the embedding; 0 for none


@dataclass(frozen=True)
class BranchShape:
    """One spectrogram and the layers above it."""

    window: int  # in samples
    hop: int
    row: int  # the transform's second stage spans this many samples; it divides window and hop
    bands: int
    layers: tuple[LayerShape, ...]


@dataclass(frozen=True)
class Settings:
    """The first branch resolves pitch and the second resolves fast rhythm and roughness."""

    branches: tuple[BranchShape, ...] = (
        BranchShape(
            960,
            600,
            30,
            64,
            (
                LayerShape(32, 5, 5, 1, 2, 2, 0.1, 0),
                LayerShape(64, 3, 3, 1, 2, 2, 10.0, 4),
                LayerShape(128, 3, 3, 1, 1, 2, 3.0, 4),
            ),
        ),
        BranchShape(
            240,
            150,
            15,
            16,
            (
                LayerShape(16, 7, 3, 1, 2, 2, 0.1, 0),
                LayerShape(32, 4, 3, 2, 2, 2, 10.0, 2),
                LayerShape(96, 3, 3, 1, 2, 2, 3.0, 2),
            ),
        ),
    )
    range_db: float = 60.0  # below the peak
    track_range_db: float = 45.0  # lower down, a track holds mostly what leaks from other sources
    peak_fall_db: float = 0.7  # a tick: how fast a stream forgets its peak
    floor_rise_db: float = 0.1  # a tick: how fast a lasting sound becomes background
    onset_db: float = 5.0  # over the noise floor, in any eighth of the spectrum
    takeover_db: float = 12.0  # a rise this far over the recent peak is a new sound
    settled_ticks: int = 50  # a sound that lasts longer is a bed for others
    settling_db: float = 1.0  # a tick: how fast it then becomes background
    emergence_db: float = 6.0  # a rise this far over a bed's peak, in any eighth, is a new sound
    bed_fall_db: float = 0.3  # a tick: how fast those peaks are forgotten
    pause_ticks: int = 12  # a longer silence ends a sound
    memory: float = 0.96  # a tick: what a stream keeps of the sound so far
    track_memory: float = 0.92  # shorter, because one track may pass from sound to sound

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        """Undo `dataclasses.asdict`."""
        branches = tuple(
            BranchShape(**branch | {"layers": tuple(LayerShape(**x) for x in branch["layers"])})
            for branch in fields["branches"]
        )
        return replace(cls(**fields), branches=branches)
