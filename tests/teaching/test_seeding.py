import numpy as np

from edgecl.model.file import SEED, read_model
from edgecl.model.settings import Settings
from edgecl.teaching.seeding import SeedPlan, fit_projection


def test_the_packaged_seed_was_built_with_todays_settings():
    seed, plan = read_model(SEED), SeedPlan()
    assert seed.extractor.settings == Settings()
    assert tuple(stored.embeddings.shape for stored in seed.examples.values()) == tuple(
        zip(plan.negatives, plan.dimensions, strict=True)
    )


def test_a_projection_evens_out_the_strongest_directions():
    rng = np.random.default_rng(0)
    statistics = 30 + rng.normal(size=(2000, 64)) + 4 * rng.normal(size=(2000, 1))
    projection = fit_projection(statistics.astype(np.float32), 32)
    codes = np.rint(statistics / projection.step)
    deviations = (codes @ projection.weights.T * projection.scales + projection.biases).std(axis=0)
    assert deviations.max() < 5 * np.median(deviations)  # unwhitened, it is 32 times
