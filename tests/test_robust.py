from dataclasses import replace

import numpy as np
import pytest

import washa as api
from washa.beyond import hearing
from washa.beyond.robust_voices import Heard, hear
from washa.data.audio import read_audio
from washa.verification.lexicon import Lexicon

pytestmark = pytest.mark.xdist_group("voices")


@pytest.fixture(scope="module")
def matcher(voices_files):
    return api.load_voices(voices_files["robust"]).matcher


@pytest.fixture(scope="module")
def heard(matcher, examples):
    return [hear(hearing.log_bands(read_audio(examples.attempt)), matcher.cepstra, matcher.network)]


def test_steps_are_summed_by_syllable_and_pauses_left_out():
    states = np.repeat([0, 3, 4, 5, 1, 3], hearing.STRIDE)  # 0-2 are silence, and each syllable has two states
    steps = 10.0 ** np.arange(6)[:, None]
    sums = Heard(None, steps).syllable_vectors(states, Lexicon.halves("ab", states=2))
    assert sums.ravel().tolist() == [100_110, 1000, 0, 0]


def test_a_score_is_the_evidence_over_the_cohorts_spread(matcher, heard):
    fused = matcher.models.evidence(heard, range(len(matcher.models.voices)))[0] @ [1, matcher.vector_weight]
    assert len(matcher.cohort) >= 6
    expected = fused[:2] / (fused[list(matcher.cohort)].std() + matcher.least_spread) - matcher.bar
    assert matcher.scores(heard, [0, 1])[0] == pytest.approx(expected, abs=1e-3)


def test_nobody_is_in_their_own_cohort(matcher, heard):
    joined = replace(matcher, cohort=(0, *matcher.cohort))
    own, other = (joined.scores(heard, [0, 1]) - matcher.scores(heard, [0, 1]))[0]
    assert own == pytest.approx(0, abs=1e-3)
    assert abs(other) > 0.01
