import numpy as np
import pytest

from edgecl.errors import EdgeclError
from edgecl.spatial.mounting import Mounting

FRONT, LEFT, UP = np.eye(3)


@pytest.mark.parametrize(
    ("mounting", "axes"),
    [
        (Mounting(), [FRONT, LEFT, UP]),
        (Mounting(yaw_deg=90), [LEFT, -FRONT, UP]),
        (Mounting(upside_down=True), [FRONT, -LEFT, -UP]),
        (Mounting(90, upside_down=True), [LEFT, FRONT, -UP]),
    ],
)
def test_where_the_microphones_axes_point(mounting, axes):
    np.testing.assert_allclose(mounting.to_world(np.eye(3)), axes, atol=1e-12)


def test_the_yaw_must_be_a_number():
    with pytest.raises(EdgeclError, match="yaw"):
        Mounting(float("nan"))
