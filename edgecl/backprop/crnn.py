"""The DCASE baseline's CRNN with ACCDOA outputs and a head that grows (Pandey et al.)."""

import copy
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor, nn

from edgecl.errors import EdgeclError
from edgecl.outputs.output import write_whole
from edgecl.runtime.crnn import BANDS, FEATURES, FRAMES_PER_TICK, KIND

KERNELS = 64
POOLING = ((FRAMES_PER_TICK, 4), (1, 4), (1, 2))  # time, frequency
UNITS = 128
DROPOUT = 0.05
CACHED_IMAGES = 4  # the first convolution's output for this many fits in the processor's cache


class Crnn(nn.Module):
    """Maps features (batch, frames, BANDS, FEATURES) to vectors (batch, ticks, classes, 3).

    `stages` records, for each round of training so far, what it added and what it cost.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, labels: Sequence[str], stages: Sequence[dict[str, Any]] = ()) -> None:
        super().__init__()
        self.labels, self.stages = list(labels), list(stages)
        self.register_buffer("mean", torch.zeros(BANDS, FEATURES))
        self.register_buffer("deviation", torch.ones(BANDS, FEATURES))
        layers: list[nn.Module] = []
        for inputs, pooling in zip((FEATURES, KERNELS, KERNELS), POOLING, strict=True):
            # The baseline pools last. The maximum commutes with batch norm (at a positive gain)
            # and with ReLU, and pooling first spares them up to 19 values in 20.
            layers += [
                nn.Conv2d(inputs, KERNELS, 3, padding=1, bias=False),
                nn.MaxPool2d(pooling),
                nn.BatchNorm2d(KERNELS),
                nn.ReLU(),
                nn.Dropout(DROPOUT),
            ]
        self.convolutions = nn.Sequential(*layers)
        self.gru = nn.GRU(2 * KERNELS, UNITS, 2, batch_first=True, bidirectional=True)
        self.hidden = nn.Linear(UNITS, UNITS)
        self.head = nn.Linear(UNITS, 3 * len(labels))

    def forward(self, features: Tensor) -> Tensor:
        # Permuting leaves the channels last in memory, where CPU convolutions are fastest.
        images = ((features - self.mean) / self.deviation).permute(0, 3, 1, 2)
        images = torch.cat(
            [self.convolutions[:2](part) for part in torch.split(images, CACHED_IMAGES)]
        )
        sequence = self.convolutions[2:](images).permute(0, 2, 3, 1).flatten(2)
        forwards, backwards = self.gru(sequence)[0].tanh().chunk(2, dim=-1)
        return self.head(self.hidden(forwards * backwards)).float().tanh().unflatten(-1, (-1, 3))

    def grown(self, labels: Sequence[str]) -> Crnn:
        """Return a copy with three fresh outputs for each of `labels`."""
        network, kept = copy.deepcopy(self), 3 * len(self.labels)
        network.labels += labels
        network.head = nn.Linear(UNITS, 3 * len(network.labels))
        with torch.no_grad():
            network.head.weight[:kept], network.head.bias[:kept] = self.head.weight, self.head.bias
        return network

    def weight_norms(self) -> list[float]:
        """Return the L2 norm of each class's weights in the last layer (the paper's Figure 4)."""
        return self.head.weight.detach().reshape(len(self.labels), -1).norm(dim=1).tolist()

    def save(self, path: Path) -> None:
        about = {"kind": KIND, "labels": json.dumps(self.labels), "stages": json.dumps(self.stages)}
        write_whole(path, safetensors.torch.save(self.state_dict(), about))


def load_crnn(path: Path) -> Crnn:
    """Read a file that `edgecl crnn train` wrote."""
    try:
        with safetensors.safe_open(path, "pt") as file:  # type: ignore[no-untyped-call,unused-ignore]
            about = file.metadata() or {}
        if about.get("kind") != KIND:
            raise ValueError("it holds another kind of model")
        network = Crnn(json.loads(about["labels"]), json.loads(about["stages"]))
        network.load_state_dict(safetensors.torch.load_file(path))
    except (OSError, ValueError, KeyError, RuntimeError, safetensors.SafetensorError) as error:
        raise EdgeclError(
            f"{path} cannot be read as a trained CRNN: {error}.\n"
            "Give a file that `edgecl crnn train --out` wrote."
        ) from error
    return network.eval()
