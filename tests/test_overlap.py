import numpy as np
import pytest

from washa.beyond import hearing
from washa.beyond.overlap import bands_and_voices, with_second_voices
from washa.turns import Turns


def overlapped(length_s, *stretches_s):
    time_s = (np.arange(round(length_s * 25)) + 0.5) / 25
    return np.any([(start < time_s) & (time_s < end) for start, end in stretches_s], axis=0)


@pytest.mark.parametrize("length_s", [0.01, 9.5, 10, 18.51, 31])
@pytest.mark.parametrize("block", [4000, 1 << 20])
def test_windows_fall_into_place(length_s, block):
    def segmenter(samples):
        """The level of the samples says how many people speak."""
        assert len(samples) == 160_000
        return samples[::320, None] - [0, 1]

    voices = np.random.default_rng(0).integers(3, size=800)
    samples = np.repeat(voices, 640)[: round(length_s * 16_000)].astype(np.float32)
    bands, found = bands_and_voices(segmenter, np.split(samples, range(block, len(samples), block)))
    assert found.tolist() == voices[: -(-len(samples) // 640)].tolist()
    assert bands == pytest.approx(hearing.log_bands(samples), abs=0.02)


def test_overlap_goes_to_the_nearest_other_speaker():
    turns = Turns.of([(0, 4, "a"), (4, 12, "b"), (13, 16, "c")])
    found = with_second_voices(turns, overlapped(16, (3, 5), (6, 7), (10, 11)))
    assert list(found) == [(0, 5, "a"), (3, 12, "b"), (6, 7, "a"), (10, 11, "c"), (13, 16, "c")]


def test_one_speaker_overlaps_nobody():
    turns = Turns.of([(0, 4, "a"), (6, 8, "a")])
    assert list(with_second_voices(turns, overlapped(8, (1, 2)))) == list(turns)


def test_without_overlap_the_turns_stay_to_the_last_frame():
    turns = Turns.of([(0.28, 1.16, "a"), (1.16, 2.32, "b"), (2.32, 2.33, "c")])
    assert list(with_second_voices(turns, np.zeros(59, bool))) == list(turns)
