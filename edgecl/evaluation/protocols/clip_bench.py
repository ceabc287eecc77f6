"""Run variants over class orders, saving each result so that a stopped benchmark can go on."""

import hashlib
import json
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict, dataclass
from functools import cache, cached_property, lru_cache, partial
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryFile
from typing import TYPE_CHECKING, Any

from edgecl.audio.files import read_mono
from edgecl.errors import EdgeclError, require_extra
from edgecl.evaluation.protocols.clip_tasks import ClassOrder, Outcome, Protocol, load_clips

if TYPE_CHECKING:
    from torch import Tensor

    from edgecl.evaluation.protocols.default_learner import Kernels, Learner
    from edgecl.evaluation.protocols.hebbian_paper import PaperVariants

PAPER_VARIANTS = ("plasticity", "common-head", "no-plasticity", "float-statistics", "joint", "ewc")
TARGET_VARIANTS = ("default", "adapt", "random-kernels")
LEARNER_VARIANTS = (*TARGET_VARIANTS, "default-joint")
CACHED_CLIPS = 2000  # all of ESC-50, in 1 GB


@dataclass(frozen=True)
class Settings:
    variants: Sequence[str]  # "paper" stands for all of the paper's
    seeds: range  # one for each class order
    width: float
    bfloat16: bool
    targets: bool  # also cross-validate the default learner, and vary how it is taught and tested

    def chosen(self) -> list[str]:
        """Return the variants to run, each once."""
        known = (*LEARNER_VARIANTS, *PAPER_VARIANTS)
        if unknown := [name for name in self.variants if name not in (*known, "paper")]:
            raise EdgeclError(
                f"There is no variant {unknown[0]!r}.\nChoose from: paper, {', '.join(known)}."
            )
        wanted = {*self.variants, *(TARGET_VARIANTS if self.targets else ())}
        if "paper" in wanted:
            wanted |= set(PAPER_VARIANTS)
        return [name for name in known if name in wanted] or ["default"]


@dataclass(frozen=True)
class Measurements:
    outcomes: dict[str, list[Outcome]]  # by variant, one for each class order
    targets: dict[str, dict[str, list[float]]]  # by variant and test


class SavedRuns:
    """A folder of finished runs. Each file's name holds a digest of what the run depended on."""

    def __init__(self, folder: Path, context: object, progress: Callable[[str], None]) -> None:
        self._folder, self._context, self._progress = folder, context, progress
        with self._writing():
            folder.mkdir(parents=True, exist_ok=True)
            TemporaryFile(dir=folder).close()  # fail now, not after the first run

    def get(self, name: str, measure: Callable[[], Any], *, settings: object = None) -> Any:
        digest = hashlib.sha256(repr((self._context, settings)).encode()).hexdigest()[:10]
        path = self._folder / f"{name}-{digest}.json"
        with suppress(OSError, ValueError):  # missing, or cut short while it was written
            return json.loads(path.read_bytes())
        self._progress(f"Measuring {name}")
        result = measure()
        with self._writing():
            path.write_text(json.dumps(result))
        return result

    @contextmanager
    def _writing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise EdgeclError(
                f"Cannot save results in {self._folder}: {error.strerror}.\n"
                "Give --out a folder that can be written to."
            ) from error


class ClipBench:
    """One benchmark on one data set. Audio is read only if some run is not yet saved."""

    def __init__(
        self,
        root: Path,
        protocol: Protocol,
        settings: Settings,
        *,
        out: Path,
        progress: Callable[[str], None],
    ) -> None:
        self._protocol, self._settings, self._variants = protocol, settings, settings.chosen()
        if set(self._variants) & set(PAPER_VARIANTS):
            require_extra("train", "torch", purpose="The paper's network")
        if not 0 < settings.width <= 1:
            raise EdgeclError(
                f"The width is {settings.width}, but must be above 0 and at most 1, the paper's."
            )
        self._clips = load_clips(root, protocol)
        listing = [(c.path.name, c.path.stat().st_size, c.label, c.fold) for c in self._clips]
        self._runs = SavedRuns(out / "runs", (version("edgecl"), protocol, listing), progress)
        self._read = lru_cache(CACHED_CLIPS)(read_mono)

    def run(self) -> Measurements:
        outcomes: dict[str, list[Outcome]] = {variant: [] for variant in self._variants}
        for seed in self._settings.seeds:
            for variant, outcome in self._outcomes(seed):
                outcomes[variant].append(outcome)
        if not self._settings.targets:
            return Measurements(outcomes, {})
        targets = {"default": self._targets("hebbian"), "random-kernels": self._targets("random")}
        return Measurements(outcomes, targets)

    def _outcomes(self, seed: int) -> Iterator[tuple[str, Outcome]]:
        # Built on first use and kept for this order, so that variants share their first task.
        paper, learner = cache(partial(self._paper, seed)), cache(partial(self._learner, seed))

        def measure(variant: str) -> dict[str, Any]:
            if variant in PAPER_VARIANTS:
                return asdict(paper().measure(variant))
            taught = learner("random" if variant == "random-kernels" else "hebbian")
            if variant == "default-joint":
                return asdict(taught.joint())
            return asdict(taught.incremental(adapt=variant == "adapt"))

        for variant in self._variants:
            network = (self._settings.width, self._settings.bfloat16)
            saved = self._runs.get(
                f"{variant}-order{seed}",
                partial(measure, variant),
                settings=network if variant in PAPER_VARIANTS else None,
            )
            yield variant, Outcome(**saved)

    def _targets(self, kernels: Kernels) -> dict[str, list[float]]:
        seeds, get = self._settings.seeds, self._runs.get
        learner, name = self._learner(seeds[0], kernels), f"{kernels}-order{seeds[0]}"
        folds = [
            get(f"{name}-fold{fold}", partial(learner.cross_validate, fold))
            for fold in sorted({clip.fold for clip in self._clips})
        ]
        return {
            "folds": [fold["accuracy"] for fold in folds],
            "last_fold": [folds[-1]["accuracy"]],
            "all_at_once": [get(f"{name}-all-at-once", learner.all_at_once)],
            "reversed_tasks": [get(f"{name}-reversed", learner.reversed_tasks)],
            "quieter": [folds[-1]["quieter"]],
            "few_clips": [
                get(f"{kernels}-order{seed}-few-clips", self._learner(seed, kernels).few_clips)
                for seed in seeds
            ],
        }

    def _learner(self, seed: int, kernels: Kernels) -> Learner:
        from edgecl.evaluation.protocols.default_learner import Learner

        return Learner(ClassOrder(self._protocol, self._clips, seed), self._read, kernels)

    def _paper(self, seed: int) -> PaperVariants:
        from edgecl.evaluation.protocols.hebbian_paper import PaperVariants

        order, settings = ClassOrder(self._protocol, self._clips, seed), self._settings
        return PaperVariants(order, self._inputs, width=settings.width, bfloat16=settings.bfloat16)

    @cached_property
    def _inputs(self) -> Tensor:
        from edgecl.evaluation.protocols.hebbian_paper import spectrograms

        return spectrograms(self._clips, self._protocol)
