import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from edgecl.audio.layouts import checked_block, mono_layout, required_channels, spatial_layout
from edgecl.errors import EdgeclError

SIGNAL, OTHER = np.random.default_rng(0).normal(0, 0.1, (2, 2_000)).astype(np.float32)


def encode(format, azimuth_deg, elevation_deg):
    """Return each channel's gain for a plane wave, from the formats' definitions."""
    a, e = np.radians([azimuth_deg, elevation_deg])
    x, y, z = np.cos(a) * np.cos(e), np.sin(a) * np.cos(e), np.sin(e)
    up, down = np.radians([35.264, -35.264])
    capsules = zip(np.radians([45, -45, 135, -135]), [up, down, down, up], strict=True)
    return {
        "ambix": [1, y, z, x],
        "n3d": [1, 3**0.5 * y, 3**0.5 * z, 3**0.5 * x],
        "fuma": [0.5**0.5, x, y, z],
        "a-format": [
            (1 + np.sin(e) * np.sin(ce) + np.cos(e) * np.cos(ce) * np.cos(a - ca)) / 2
            for ca, ce in capsules
        ],
    }[format]


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    st.sampled_from(["ambix", "n3d", "fuma", "a-format"]),
    st.floats(-180, 180),
    st.floats(-90, 90),
    st.sampled_from([4, 9, 16]),
)
def test_every_format_and_order_becomes_the_same_ambix(format, azimuth, elevation, channels):
    gains = [*encode(format, azimuth, elevation), *[0.7] * (channels - 4)]
    block = np.outer(SIGNAL, gains)
    ambix = spatial_layout(format.upper(), channels=channels).apply(block)
    expected = np.outer(SIGNAL, encode("ambix", azimuth, elevation))
    np.testing.assert_allclose(ambix, expected, atol=1e-4)
    mono = mono_layout(format, channels=channels).apply(block)
    np.testing.assert_allclose(mono[:, 0], SIGNAL, atol=1e-4)


def test_four_undeclared_channels_get_no_direction_but_keep_a_source_behind():
    with pytest.raises(EdgeclError, match="--format"):
        spatial_layout(None, channels=4)
    behind = np.outer(SIGNAL, encode("ambix", 180, 0))
    np.testing.assert_allclose(mono_layout(channels=4).apply(behind)[:, 0], SIGNAL)


def test_an_option_overrules_a_declaration_with_a_warning(caplog):
    assert spatial_layout(None, channels=4, declared="fuma").name == "fuma"
    assert not caplog.text
    assert spatial_layout("ambix", channels=4, declared="fuma").name == "ambix"
    assert "says that it is fuma" in caplog.text


@pytest.mark.parametrize(
    ("preset", "channels", "raw"),
    [
        ("respeaker-usb", 6, [1, 2, 3, 4]),
        ("respeaker-hat", 4, [0, 1, 2, 3]),
        ("xvf3800", 6, [2, 3, 4, 5]),
        ("uma-8", 8, [0, 1, 2, 3, 4, 5, 6]),
    ],
)
def test_presets_take_the_raw_microphones(preset, channels, raw):
    block = np.arange(channels)[None]
    layout = spatial_layout(preset, channels=channels)
    assert required_channels(preset) == channels
    assert layout.apply(block).tolist() == [raw]
    assert layout.positions_m.shape == (len(raw), 3)
    assert mono_layout(channels=channels, declared=preset).apply(block).tolist() == [raw[:1]]
    assert mono_layout(channels=1, declared=preset).apply(block[:, :1]).tolist() == [[0]]


@pytest.mark.parametrize(
    ("format", "channels", "message"),
    [
        ("respeaker-usb", 1, r"(?s)offers 1 channel, but respeaker-usb needs 6.*firmware"),
        ("ambix", 2, "offers 2 channels, but ambix needs 4"),
        ("fuma", 5, "has no Z"),
        ("respeaker-hat", 6, "has 6 channels, but respeaker-hat describes 4"),
        ("ambi", 4, "Choose from ambix"),
        ("missing.toml", 4, "Cannot read"),
        (None, 1, "edgecl listen"),
    ],
)
def test_wrong_formats(format, channels, message):
    with pytest.raises(EdgeclError, match=message):
        spatial_layout(format, channels=channels)


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (0, 0, 1, 0)])
def test_silent_and_inverted_channels_give_the_clean_signal(gains):
    mono = mono_layout(channels=len(gains)).apply(np.outer(SIGNAL, gains))
    np.testing.assert_array_equal(mono[:, 0], SIGNAL)


def test_true_stereo_keeps_both_sides_whatever_the_block_size():
    stereo = np.column_stack([SIGNAL, OTHER])
    whole, layout = mono_layout(channels=2).apply(stereo), mono_layout(channels=2)
    parts = [layout.apply(block) for block in np.split(stereo, [0, 1, 3, 700])]
    np.testing.assert_array_equal(np.concatenate(parts), whole)
    np.testing.assert_allclose(whole[50:, 0], (SIGNAL + OTHER)[50:] / 2)


@pytest.mark.parametrize(
    "half", [np.int16(2**14), np.int32(2**30), np.uint8(192), np.float16(0.5), 0.5]
)
def test_sample_types_are_scaled(half):
    block = checked_block(np.full(3, half), 1)
    assert (block.dtype, block.tolist()) == (np.float32, [[0.5]] * 3)


@pytest.mark.parametrize(
    ("block", "message"),
    [
        (np.zeros((2, 100)), "transpose"),
        (np.zeros(100), "shape"),
        ([[0.0, np.nan]], "NaN"),
        ([[0.0, -np.inf]], "NaN"),
        ([[0.0, 1e300]], "full scale"),
        ([[1, 2]], "int64"),
        ([["a", "b"]], "floats"),
        ([[0.0, 0.0], [0.0]], "different lengths"),
    ],
)
def test_bad_blocks(block, message):
    with pytest.raises(EdgeclError, match=message):
        checked_block(block, 2)
