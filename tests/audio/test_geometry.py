import numpy as np
import pytest

from edgecl.audio.layouts import required_channels, spatial_layout
from edgecl.errors import EdgeclError

PAIR = "positions_mm = [[0, 50, 0], [0, -50.5, 0]]\n"


def test_a_file_from_notepad(tmp_path):
    path = tmp_path / "my array.toml"
    path.write_text(f"# stéréo\n{PAIR}channels = [3, 1]", encoding="utf-8-sig", newline="\r\n")
    layout = spatial_layout(str(path), channels=6)
    assert required_channels(path) == 4
    assert layout.apply(np.arange(6)[None]).tolist() == [[3, 1]]
    np.testing.assert_allclose(layout.positions_m, [[0, 0.05, 0], [0, -0.0505, 0]])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "2 to 16 microphones"),
        ("positions_mm = [[0, 0, 0]", "TOML like this"),
        ("positions_mm = [[0, 0.03, 0], [0, -0.03, 0]]", "in millimetres"),
        ("positions_mm = [[0, 3.2, 0], [0, -3.2, 0]]", "in millimetres"),
        ("positions_mm = [[0, 0, 0], [0, 9000, 0]]", "mm wide"),
        ("positions_mm = [[0, 0, 0], [0, 0, 0], [50, 0, 0]]", "same place"),
        ("positions_mm = [[0, 32,5, 0], [0, 0, 0]]", "three numbers"),
        ("positions_mm = [[0, nan, 0], [0, 0, 0]]", "three numbers"),
        (f"{PAIR}chanels = [1, 2]", "'chanels'"),
        (f"{PAIR}channels = [1, 1]", "2 different whole numbers"),
        (f"{PAIR}channels = [-1, 0]", "from 0 to 63"),
        (PAIR, "has 4 channels, but array.toml describes 2"),
    ],
)
def test_mistakes_are_named(tmp_path, text, message):
    (tmp_path / "array.toml").write_text(text)
    with pytest.raises(EdgeclError, match=message):
        spatial_layout(tmp_path / "array.toml", channels=4)
