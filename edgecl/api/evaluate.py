"""`evaluate`: a folder of DCASE outputs against its references."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from edgecl.datasets.dcase import find_label_files, read_classes, read_labels
from edgecl.errors import EdgeclError
from edgecl.evaluation.metrics.seld import (
    SCORE_HEADINGS,
    SCORINGS,
    Scores,
    referenced_classes,
    score,
    score_classes,
    tally,
)
from edgecl.outputs.tables import markdown_table


@dataclass(frozen=True)
class Evaluation(Scores):
    """The overall scores, with F and LR as fractions, and what they cover."""

    scoring: int
    files: int
    references_without_output: int
    classes: dict[str, Scores]  # by name, or by index if no names were given

    def to_dict(self) -> dict[str, object]:
        return asdict(self)

    def table(self) -> str:
        rows = [[name, *scores.cells()] for name, scores in self.classes.items()]
        title = f"DCASE {self.scoring} scoring. Files scored: {self.files}"
        return markdown_table(
            title, ["Class", *SCORE_HEADINGS], [["overall", *self.cells()], *rows]
        )


def evaluate(
    output_dir: str | Path,
    reference_dir: str | Path,
    *,
    scoring: int = 2022,
    classes: str | Path | Sequence[str] | None = None,
    output_columns: str | None = None,
    reference_columns: str | None = None,
) -> Evaluation:
    """Score every file in `output_dir` against the reference of the same name.

    `classes` is a class list's path, or the names in index order. It defaults to the classes that
    the scored references hold. The columns need naming only where `read_labels` asks for it.
    """
    if scoring not in SCORINGS:
        raise EdgeclError(f"There is no {scoring!r} scoring. Choose 2021 or 2022.")
    names = read_classes(classes) if isinstance(classes, str | Path) else classes
    outputs, references = find_label_files(output_dir), find_label_files(reference_dir)
    if not outputs:
        raise EdgeclError(
            f"{output_dir} holds no .csv files. Write some with `edgecl localize --dcase`."
        )
    if unmatched := [path for name, path in outputs.items() if name not in references]:
        raise EdgeclError(
            f"{reference_dir} has no reference for {len(unmatched)} of the {len(outputs)} outputs, "
            f"such as {unmatched[0]}.\nName each output as its reference is named, and give the "
            "folder of outputs first."
        )
    count = None if names is None else len(names)
    tallies = [
        tally(
            read_labels(path, columns=output_columns, class_count=count),
            read_labels(references[name], columns=reference_columns, class_count=count),
        )
        for name, path in outputs.items()
    ]
    indices = referenced_classes(tallies)
    if not indices:
        raise EdgeclError(
            f"The matching references in {reference_dir} are empty, so no score is defined.\n"
            "Give the folder of outputs first, and then the references."
        )
    named = {index: str(index) for index in indices} if names is None else dict(enumerate(names))
    return Evaluation(
        **asdict(score(tallies, scoring=scoring, classes=named)),
        scoring=scoring,
        files=len(outputs),
        references_without_output=len(references) - len(outputs),
        classes={name: score_classes(tallies, [i], scoring=scoring) for i, name in named.items()},
    )
