"""What a model keeps in place of audio: pooled embeddings, and where each came from."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from edgecl.arrays import BoolArray, IntArray

BACKGROUND, PROCEDURAL = -1, -2  # owners that are not classes
NOBODY = -1

TAG = np.dtype(
    [
        ("owner", "<i4"),  # the index of the class whose teaching made it
        ("positive", "?"),  # whether it is that class; if not, it is no class
        ("recording", "<u4"),  # a checksum of the recording
        ("take", "<u4"),  # a checksum of the excerpt
        ("rendition", "<u4"),  # shared by moments of one playing of the excerpt
        ("rank", "<u4"),  # random: where there is not room for all, the lowest are kept
        ("aside", "<i4"),  # a class, taught later, that this background turned out to be
    ]
)
Tags = NDArray[Any]


@dataclass(frozen=True)
class Examples:
    embeddings: IntArray  # (examples, dimensions), int8; only their directions count
    tags: Tags  # (examples,) of TAG

    def __len__(self) -> int:
        return len(self.tags)

    def __getitem__(self, rows: IntArray | BoolArray) -> Examples:
        return Examples(self.embeddings[rows], self.tags[rows])

    @classmethod
    def joined(cls, parts: Sequence[Self]) -> Self:
        embeddings = np.concatenate([part.embeddings for part in parts])
        return cls(embeddings, np.concatenate([part.tags for part in parts]))
