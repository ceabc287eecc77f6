"""The settings of one stage of CRNN training. They can be checked without importing PyTorch."""

from dataclasses import dataclass

from edgecl.errors import EdgeclError

METHODS = ("joint", "ft", "indl", "cil-mse", "cil-kld")
DISTILLING = ("cil-mse", "cil-kld")
PAPER_WEIGHT = 0.5
PAPER_EPOCHS = 100
BATCH_SIZE = 16  # the paper's 128 takes an eighth of the steps in about the same time on a CPU


@dataclass(frozen=True)
class Recipe:
    """`weight` is the paper's λ: the share of the loss that keeps the old classes."""

    method: str
    weight: float = 0.0
    epochs: int = PAPER_EPOCHS
    batch_size: int = BATCH_SIZE
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in METHODS:
            raise EdgeclError(
                f"There is no method {self.method!r}. Choose from {', '.join(METHODS)}."
            )
        if self.weight and self.method not in DISTILLING:
            raise EdgeclError(
                f"--lambda weighs distillation, which {self.method} does not use. "
                f"Leave it out, or add classes with --from and {' or '.join(DISTILLING)}."
            )
        if not 0 <= self.weight <= 1:
            raise EdgeclError(f"Lambda is {self.weight}, but it must be from 0 to 1.")
        if min(self.epochs, self.batch_size) < 1:
            raise EdgeclError("The number of epochs and the batch size must be at least 1.")
        if not 0 <= self.seed < 2**32:
            raise EdgeclError(f"The seed is {self.seed}, but it must be from 0 to {2**32 - 1}.")
