import numpy as np

from edgecl.teaching.projection import fit_projection


def test_a_sound_stays_nearest_to_itself_though_the_room_changes_more():
    rng = np.random.default_rng(0)
    sounds, room = np.repeat(np.arange(500), 4), rng.normal(size=(3, 64))
    statistics = 60 + rng.normal(size=(500, 64))[sounds] + 0.3 * rng.normal(size=(2000, 64))
    statistics += 4 * rng.normal(size=(2000, 3)) @ room
    projection = fit_projection(statistics.astype(np.float32), sounds, dimensions=32, knee=8)
    codes = np.rint(statistics / projection.step)
    embeddings = codes @ projection.weights.T * projection.scales + projection.biases

    def share_nearest_to_own(rows):
        rows = rows / np.linalg.norm(rows, axis=1, keepdims=True)
        return np.mean(sounds[(rows @ rows.T - 2 * np.eye(len(rows))).argmax(axis=1)] == sounds)

    assert share_nearest_to_own(statistics - statistics.mean(axis=0)) < 0.2
    assert share_nearest_to_own(embeddings) > 0.95
