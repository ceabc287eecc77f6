"""The head of Casciotti et al.: dropout and one linear layer, trained by backpropagation."""

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

# The paper gives the epochs; the rest are the settings of its authors' public code.
EPOCHS = 50
BATCH = 32
DROPOUT = 0.3
RATE = 0.001
HALVING_EPOCHS = (10, 17, 25, 30, 35, 40, 45)


def train_head(
    features: Tensor, targets: Tensor, classes: int, rng: np.random.Generator
) -> torch.nn.Linear:
    """Fit a head to frozen `features` (clips, features), multiplying in their precision."""
    head = torch.nn.Linear(features.shape[1], classes)
    for parameter in head.parameters():
        torch.nn.init.zeros_(parameter)  # the loss is convex, so there is no symmetry to break
    optimizer = torch.optim.Adam(head.parameters(), lr=RATE, fused=True)
    schedule = torch.optim.lr_scheduler.MultiStepLR(optimizer, HALVING_EPOCHS, gamma=0.5)
    for _ in range(EPOCHS):
        for batch in torch.split(torch.from_numpy(rng.permutation(len(features))), BATCH):
            kept = _drop(features[batch], rng)
            logits = functional.linear(kept, head.weight.to(kept.dtype)).float()
            loss = functional.cross_entropy(logits / (1 - DROPOUT) + head.bias, targets[batch])
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            optimizer.step()
        schedule.step()
    return head.requires_grad_(False)


def _drop(features: Tensor, rng: np.random.Generator) -> Tensor:
    # One random byte for each feature: PyTorch's dropout takes longer than the rest of the step.
    count = features.numel()
    draws = rng.bit_generator.random_raw(count // 8 + 1).view(np.uint8)[:count]
    kept = (draws >= round(256 * DROPOUT)).view(np.uint8)
    return features * torch.from_numpy(kept).view_as(features).to(features.dtype)
