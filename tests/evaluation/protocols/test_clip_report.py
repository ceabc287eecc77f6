import pytest

from edgecl.evaluation.protocols.clip_bench import Measurements, Settings
from edgecl.evaluation.protocols.clip_report import summarize, tables
from edgecl.evaluation.protocols.clip_tasks import ESC50, Outcome, Protocol


def report_of(outcomes):
    protocol = Protocol(ESC50, (3, 2), clip_s=1, bands=32, hop=512)
    return summarize(Measurements(outcomes, {}), protocol, Settings([], range(2), 1, False, False))


def test_tables_give_the_mean_and_deviation_over_orders():
    report = report_of(
        {
            "default": [Outcome([[60], [50, 90]]), Outcome([[70], [66, 70]])],
            "default-joint": [Outcome([[60], [60, 95]], [60, 55])] * 2,
        }
    )
    rows = [" ".join(line.split()) for line in tables(report).splitlines()]
    assert "| default | 65.0 ± 7.1 | 69.0 ± 1.4 (58.0, 80.0) |" in rows
    assert "| BWT | default | -7.0 ± 4.2 |" in rows
    assert "| IM | default | 15.0 ± 14.1 |" in rows
    assert "| IM, one-head reference | default | -25.0 ± 14.1 |" in rows


def test_agreement_with_float_counts_shared_kernels():
    rounded = Outcome([[60], [50, 90]], protected=[[0, 1, 2, 3], [0, 1, 2, 4]])
    exact = Outcome([[60], [54, 90]], protected=[[0, 1, 2, 3]] * 2)
    agreement = report_of({"plasticity": [rounded], "float-statistics": [exact]})["quantization"]
    assert [stage["mean"] for stage in agreement["protected_overlap"]] == [100, 75]
    assert agreement["accuracy_change"]["mean"] == pytest.approx(-2)
