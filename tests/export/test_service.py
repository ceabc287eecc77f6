import os
import shutil
import subprocess
from pathlib import Path

import pytest

UNIT = Path(__file__).parents[2] / "export" / "edgecl@.service"


@pytest.mark.skipif(
    not (shutil.which("systemd-analyze") or os.environ.get("CI")), reason="needs systemd-analyze"
)
def test_systemd_finds_nothing_wrong_with_the_unit():
    check = subprocess.run(["systemd-analyze", "verify", UNIT], capture_output=True, text=True)
    assert check.returncode == 0, check.stderr
    assert "edgecl" not in check.stderr  # an unknown key is only a warning
