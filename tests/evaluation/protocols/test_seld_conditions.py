from pathlib import Path

from edgecl.datasets.dcase import Labels, Scene
from edgecl.evaluation.metrics.seld import score, tally
from edgecl.evaluation.protocols.seld_conditions import by_condition


def test_a_missed_moving_source_counts_only_against_its_conditions():
    still = [(frame, 0, 0, 30, 0) for frame in range(20)]
    moving = [(frame, 1, 1, frame, 0) for frame in range(10, 20)]
    references = [Labels.from_rows(rows) for rows in (still + moving, still, [])]
    outputs = [Labels.from_rows(rows) for rows in (still, still, [])]
    scenes = [Scene(Path(f"{name}.wav"), Path()) for name in ("a_room1", "b_room2", "c")]
    parts = by_condition(list(map(tally, outputs, references, strict=True)), scenes, references)
    assert {name: score(part).er for name, part in parts.items()} == {
        "room 1": 1 / 3,
        "room 2": 0,
        "sources moving": 1,
        "sources still": 0,
        "1 at once": 0,
        "2 at once": 0.5,
    }
