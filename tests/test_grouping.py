from dataclasses import replace

import numpy as np
import pytest

from washa.beyond.evidence import _shapes, pair_features
from washa.beyond.expert import ALL_HEARD_S, Opinion, choose_windows, consult
from washa.beyond.grouping import RELEVANCE, Grouping, group_scores, reassign
from washa.beyond.merging import lenient, merged
from washa.beyond.pieces import CEPSTRA, VIEW, Pieces, describe_pieces
from washa.beyond.talker import Talker
from washa.beyond.voiceprints import unit
from washa.models import packaged
from washa.signal.sounds import tone

LABELS = np.tile(np.repeat([0, 1, 2, 3], [6, 3, 2, 4]), 3)


@pytest.fixture
def pieces():
    """Four groups with a voice each."""
    rng = np.random.default_rng(0)
    counts = rng.uniform(5, 15, (len(LABELS), 4))
    offsets = counts[..., None] * (rng.normal(size=(4, 4, 8))[LABELS] + rng.normal(0, 0.3, (len(LABELS), 4, 8)))
    vectors = 20 * unit(np.eye(16)[LABELS] + rng.normal(0, 0.1, (len(LABELS), 16)))
    views = np.ones((len(LABELS), 3, 40, 1 + VIEW))
    views[..., 1:] = rng.normal(size=(len(LABELS), 3, 40, VIEW))
    return Pieces(counts, offsets, views.mT @ views, vectors, vectors[:, :0], np.ones((4, 8)))


def test_a_piece_is_scored_against_its_own_group_without_itself(pieces):
    rest = pieces.grouped(np.where(np.arange(len(LABELS)) == 7, -1, LABELS))
    means = rest.offsets / (rest.counts[..., None] + RELEVANCE)
    acoustic = (means * pieces.offsets[7] - 0.5 * pieces.counts[7, :, None] * means**2).sum(axis=(1, 2))
    expected = 0.25 * acoustic + unit(rest.vectors) @ pieces.vectors[7]
    assert group_scores(pieces, LABELS, Grouping(acoustic=0.25, network=1))[7] == pytest.approx(expected, rel=1e-4)


def test_somebody_with_a_single_turn_keeps_it_but_a_scrap_of_speech_does_not(pieces):
    turn_of = np.cumsum(np.diff(LABELS, prepend=0) != 0)
    voices = np.array([0, 1, 2, 3, 0, 1, 2])  # the fourth voice speaks once
    turns = pieces.grouped(np.where(turn_of < len(voices), turn_of, -1))
    turns = replace(turns, vectors=turns.vectors + 20)  # all voices are somewhat alike
    for seconds, kept in [(5, True), (0.8, False)]:
        scale = seconds / turns.seconds[3]
        scaled = replace(turns, counts=scale * turns.counts, offsets=scale * turns.offsets)
        found = reassign(scaled, voices, np.zeros(len(voices)), Grouping())
        assert np.array_equal(found, voices) == kept


def test_features_do_not_depend_on_how_groups_are_numbered(pieces):
    order = np.array([2, 0, 3, 1])
    features = pair_features(pieces, LABELS)
    assert np.isfinite(features).all()
    assert features == pytest.approx(features.transpose(0, 2, 1), abs=1e-4)
    assert features == pytest.approx(pair_features(pieces, order[LABELS])[:, order][:, :, order], abs=1e-4)


def test_covariances_tell_a_wider_voice_from_another_microphone():
    cepstra = np.random.default_rng(0).normal(size=(3, 4000, 2, 1 + CEPSTRA)).astype(np.float32)
    cepstra[1] += 3
    cepstra[2, ..., 1 : 1 + VIEW] *= 2
    steps, bands = list(np.arange(12_000).reshape(3, -1)), np.zeros((48_000, 64), np.float16)
    groups = describe_pieces(steps, np.concatenate(cepstra), bands, packaged(Talker, "talker"))
    _, shifted, widened = np.exp(_shapes(groups)[:, 0].T) - 0.01
    assert shifted == pytest.approx([0, 0, 0], abs=0.03)
    assert widened == pytest.approx([VIEW * np.log(2.5**2 / 4)] * 2 + [0], abs=0.3)


@pytest.mark.parametrize(("speakers", "expected"), [(None, 3), (4, 4), (1, 1)])
def test_merging_stops_when_no_pair_is_likely_unless_a_count_is_given(pieces, speakers, expected):
    def odds_of(labels):
        """Only the first and the third turn are one person's."""
        odds = np.full((labels.max() + 1,) * 2, -1.0)
        odds[labels[0], labels[9]] = 1
        return odds

    found = merged(pieces, LABELS, np.zeros(len(LABELS)), replace(Grouping(), reassign=False), odds_of, speakers)
    assert len(set(found)) == expected
    assert (found[0] == found[9]) == (expected < 4)


def test_small_groups_merge_readily_but_a_dialogue_is_kept():
    def favour(*seconds):
        return lenient(np.zeros((len(seconds),) * 2), np.array(seconds))[0, 1]

    assert favour(5, 60, 60) > favour(60, 60, 60) == favour(600, 600, 600) > 0
    assert favour(600, 5) > 0 > favour(20, 20)


@pytest.mark.parametrize("shared", [0, 3])
@pytest.mark.parametrize("voices_hz", [[200], [200, 300], [200, 300, 450]])
def test_an_opinion_does_not_depend_on_a_models_scale_of_distances(voices_hz, shared):
    rng = np.random.default_rng(0)

    def expert(samples):
        """A voice is its pitch. With a shared part, all cosines lie above 0.85."""
        octaves = np.log2(np.argmax(np.abs(np.fft.rfft(samples, 16000))))
        vector = unit(np.exp(-(((np.arange(6, 11, 0.05) - octaves) / 0.1) ** 2))) + rng.normal(0, 0.06, 100)
        return np.append(unit(vector), shared)

    of_group = np.tile(voices_hz, 2)
    labels = np.tile(np.arange(len(of_group)), 3)
    spans_s = 3.0 * np.add.outer(np.arange(len(labels)), [0, 1])
    audio = [tone(np.repeat(of_group[labels], 48000).astype(float))]
    odds = consult(expert, audio, spans_s, np.full(len(labels), 3.0), labels).revise(
        np.zeros((len(of_group),) * 2), labels
    )
    assert np.array_equal(odds > 0, np.equal.outer(of_group, of_group))


def test_a_group_that_was_hardly_heard_is_no_person():
    opinion = Opinion(np.diag([30.0, 30.0, 1.0, 0.0]), far=0.8)
    odds = opinion.revise(np.zeros((4, 4)), np.arange(4))
    assert odds[0, 1] < 0 < odds[0, 2:].min()


@pytest.mark.parametrize(("speech_s", "heard_s"), [(150, 150), (25 * ALL_HEARD_S, 5 * ALL_HEARD_S)])
def test_the_expert_hears_every_group_within_its_budget(speech_s, heard_s):
    spans_s, labels = np.add.outer(np.arange(float(speech_s)), [0, 1]), np.zeros(speech_s, int)
    labels[100:102] = 1
    heard = np.concatenate(choose_windows(spans_s, labels))
    assert heard_s - 3 < len(heard) <= heard_s
    assert set(labels[heard]) == {0, 1}
