import pytest
import torch

from edgecl.backprop.crnn_recipe import Recipe
from edgecl.backprop.crnn_training import stage_loss


@pytest.mark.parametrize(
    ("recipe", "expected"),
    [
        (Recipe("ft"), (0.5**2 + 1) / 2),
        (Recipe("indl"), 1),
        (Recipe("cil-mse", 0.2), 0.8 * 1 + 0.2 * 0.5**2),
    ],
)
def test_equation_1(recipe, expected):
    outputs = torch.tensor([[[[0.5] * 3, [1.0] * 3]]])
    assert stage_loss(outputs, torch.zeros(1, 1, 2, 3), 1, recipe).item() == pytest.approx(expected)


def test_kld_is_the_divergence_from_the_teachers_softmax():
    outputs, targets = torch.rand(2, 4, 5, 3, 3, generator=torch.manual_seed(0))
    teacher, student = (
        torch.distributions.Categorical(logits=x[:, :, :2].flatten(2)) for x in (targets, outputs)
    )
    expected = torch.distributions.kl_divergence(teacher, student).mean()
    torch.testing.assert_close(stage_loss(outputs, targets, 2, Recipe("cil-kld", 1.0)), expected)
