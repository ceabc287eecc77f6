from edgecl.model.file import SEED, read_model
from edgecl.model.settings import Settings
from edgecl.teaching.seeding import SeedPlan


def test_the_packaged_seed_was_built_with_todays_settings():
    seed, plan = read_model(SEED), SeedPlan()
    assert seed.extractor.settings == Settings()
    assert tuple(stored.embeddings.shape for stored in seed.examples.values()) == tuple(
        zip(plan.negatives, plan.dimensions, strict=True)
    )
