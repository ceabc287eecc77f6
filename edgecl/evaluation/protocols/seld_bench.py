"""The class-incremental SELD benchmark: some classes first, then the rest."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from edgecl.backprop.crnn_recipe import DISTILLING, PAPER_WEIGHT
from edgecl.datasets.dcase import Labels, find_scenes, read_classes, read_labels
from edgecl.errors import EdgeclError, require_extra
from edgecl.evaluation.metrics.seld import Tally, score, score_classes, tally
from edgecl.evaluation.protocols.seld_conditions import by_condition
from edgecl.evaluation.protocols.seld_engine import streamed, taught
from edgecl.outputs.output import writing

Report = dict[str, Any]  # what --json prints
SYSTEMS = ("default", "crnn")
SWEEP = (0.2, 0.8)
NAMES = {"joint": "Joint", "ft": "FT", "indl": "IndL", "cil-mse": "CIL-MSE", "cil-kld": "CIL-KLD"}
STREAMED, DEFAULT = "CIL-MSE, streamed", "Default engine"


@dataclass(frozen=True)
class Settings:
    systems: Sequence[str]
    split: str
    old: int  # how many classes the first stage learns
    epochs: int
    added_epochs: int
    weights: Sequence[float]


def run_bench(
    root: Path,
    settings: Settings,
    *,
    classes: Path | None,
    out: Path,
    progress: Callable[[str], None],
) -> Report:
    """Return every figure, with 2022 scoring, and save it as `out`/seld.json."""
    if unknown := set(settings.systems) - set(SYSTEMS):
        raise EdgeclError(f"There is no system {min(unknown)!r}. Choose default or crnn.")
    if "crnn" in settings.systems:
        require_extra("train", "torch", purpose="The CRNN (leave it out with --system default)")
    bench = _Bench(root, settings, classes or root / "classes.txt", out / "seld", progress)
    if "default" in settings.systems and not (root / "clips").is_dir():
        raise EdgeclError(
            f"{root} has no folder named clips, with a folder of recordings for each class, to "
            "teach the default engine from. Add one, or give --system crnn."
        )
    report: Report = {"scenes": len(bench.scenes), "classes": bench.classes, **asdict(settings)}
    with writing(out):
        bench.folder.mkdir(parents=True, exist_ok=True)
        default = bench.default() if "default" in settings.systems else {}
        systems, report["sweep"] = bench.crnns() if "crnn" in settings.systems else ({}, {})
        report["systems"] = systems | default
        (out / "seld.json").write_text(json.dumps(report, indent=1), encoding="utf-8")
    return report


class _Bench:
    def __init__(
        self,
        root: Path,
        settings: Settings,
        classes: Path,
        folder: Path,
        progress: Callable[[str], None],
    ) -> None:
        self.root, self.settings, self.folder, self.progress = root, settings, folder, progress
        self.scenes = find_scenes(root, settings.split)
        self.classes = read_classes(classes)
        count = len(self.classes)
        if not 0 < settings.old < count:
            raise EdgeclError(
                f"{classes} lists {count} classes, so learning {settings.old} first does not make "
                "two stages. Give --old a number that leaves some on each side."
            )
        self.old, self.new = range(settings.old), range(settings.old, count)
        self.references = [read_labels(scene.labels, class_count=count) for scene in self.scenes]

    def default(self) -> Report:
        stages = self.classes[: len(self.old)], self.classes[len(self.old) :]
        models, cpu_s = taught(self.root / "clips", stages, self.folder, self.progress)
        before, after = map(self._stream, models)
        return {DEFAULT: self._summary(after, before) | {"cpu_s": cpu_s}}

    def crnns(self) -> tuple[Report, Report]:
        """Return the paper's systems, and each distilling method's scores by λ."""
        from edgecl.backprop.crnn_graph import crnn_graph
        from edgecl.backprop.crnn_scenes import SceneSet
        from edgecl.backprop.crnn_training import predict
        from edgecl.evaluation.protocols.seld_crnn import trained_networks

        scenes = SceneSet(self.scenes, self.folder / "features", self.progress)
        networks = trained_networks(
            self.root,
            self.folder,
            classes=self.classes,
            old=self.settings.old,
            epochs=self.settings.epochs,
            added_epochs=self.settings.added_epochs,
            weights=self.settings.weights,
            progress=self.progress,
        )
        first = self._tallies(predict(next(networks)[1], scenes))
        exported = self.folder / "cil-mse.onnx"
        systems: Report = {}
        sweep: Report = {NAMES[method]: {} for method in DISTILLING}
        for recipe, network in networks:
            name, before = NAMES[recipe.method], None if recipe.method == "joint" else first
            summary = self._summary(self._tallies(predict(network, scenes)), before)
            point = {part: summary[part] for part in ("overall", "old", "new")}
            for method in DISTILLING:
                if recipe.method in (method, "indl"):  # IndL is either method at λ = 0
                    sweep[NAMES[method]][f"{recipe.weight:g}"] = point
            if name not in systems:
                systems[name] = summary | {
                    "cpu_s": [stage["cpu_s"] for stage in network.stages],
                    "chosen_epochs": [stage["chosen_epoch"] for stage in network.stages],
                    "weight_norms": network.weight_norms(),
                }
            if (recipe.method, recipe.weight) == ("cil-mse", PAPER_WEIGHT):
                exported.write_bytes(crnn_graph(network))
        systems[STREAMED] = self._summary(self._stream(exported), None)
        return systems, {name: dict(sorted(points.items())) for name, points in sweep.items()}

    def _stream(self, model: Path) -> list[Tally]:
        return self._tallies(streamed(model, self.scenes, self.classes, self.folder, self.progress))

    def _tallies(self, outputs: Iterable[Labels]) -> list[Tally]:
        return [tally(*pair) for pair in zip(outputs, self.references, strict=True)]

    def _summary(self, tallies: list[Tally], before: list[Tally] | None) -> Report:
        """Score a system. `before` is its first stage's tallies, if it had one."""
        conditions = by_condition(tallies, self.scenes, self.references)
        return {
            "overall": asdict(score(tallies, classes=range(len(self.classes)))),
            "old": asdict(score_classes(tallies, self.old)),
            "new": asdict(score_classes(tallies, self.new)),
            "old_before": None if before is None else asdict(score_classes(before, self.old)),
            "classes": {
                name: asdict(score_classes(tallies, [index]))
                for index, name in enumerate(self.classes)
            },
            "conditions": {name: asdict(score(part)) for name, part in conditions.items()},
        }
