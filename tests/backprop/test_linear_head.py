import numpy as np
import pytest

torch = pytest.importorskip("torch")

from edgecl.backprop.linear_head import train_head  # noqa: E402


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_a_head_separates_unseen_points_of_three_clouds(dtype):
    rng, targets = np.random.default_rng(0), torch.arange(60) % 3
    points = torch.from_numpy(rng.normal(size=(3, 51))[targets] + rng.normal(size=(60, 51))).float()
    head = train_head(points[:30].to(dtype), targets[:30], 3, rng)
    assert torch.equal(head(points[30:]).argmax(dim=1), targets[30:])
