import pickle

import numpy as np
import pytest

from edgecl.datasets.dcase import Labels
from edgecl.outputs.plot import Plot, reference_marks
from edgecl.runtime.events import Frame, Sound, Step
from tests.rigs.steps import Heard, play


def test_a_tone_and_its_reference_are_drawn_at_their_time_pitch_and_direction(tmp_path):
    time = np.arange(40 * 2400) / 24_000
    tone = np.sin(2 * np.pi * 3000 * time) * ((time > 1) & (time < 2))
    reference = reference_marks(Labels.from_rows([[12, 1, 0, 60, 5]]), ["owl", "$dog^$ 犬"])
    with Plot(tmp_path / "plot.png", reference) as plot:
        play(plot, [Heard("$Dog^$ 犬", range(10, 20), 65, -10)], 40, tone.astype(np.float32))
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
    spectrogram, classes, azimuth, _ = plot.figure().axes
    image = spectrogram.images[0]
    band, column = np.unravel_index(image.get_array().argmax(), image.get_array().shape)
    assert 1 <= column * image.get_extent()[1] / image.get_array().shape[1] <= 2
    assert band + 0.5 == pytest.approx(spectrogram.get_yticks()[2], abs=1)
    assert spectrogram.get_yticklabels()[2].get_text() == "3000"
    assert len(classes.get_yticks()) == 1
    truth, heard = (dots.get_offsets() for dots in azimuth.collections)
    np.testing.assert_allclose(truth, [[1.25, 60]])
    np.testing.assert_allclose(heard, [[1.05 + frame / 10, 65] for frame in range(10)])


def test_memory_stops_growing_and_a_brief_sound_is_not_lost(tmp_path):
    plot, sizes = Plot(tmp_path / "plot.png"), []
    for index in range(16_000):
        sound = Sound(1, "click" if index == 7 else "fan", 0.9, -30, 20.0, None)
        plot.write(Step((index + 1) / 10, -30, frames=(Frame(index, (sound,)),)))
        if index + 1 in (4000, 16_000):
            sizes.append(len(pickle.dumps(plot)))
    assert sizes[1] < 1.02 * sizes[0]
    assert [text.get_text() for text in plot.figure().axes[1].get_yticklabels()] == ["click", "fan"]
