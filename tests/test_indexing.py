import itertools

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.decomposition import PCA

from washa.beyond.automatic import choose_labelling, turn_moments
from washa.beyond.expert import excerpts
from washa.beyond.segmenting import best_labels
from washa.core import InputError, rng_for
from washa.experiments.panels import load_discussions
from washa.indexing.chair import ChairDetector
from washa.indexing.lbg import lbg
from washa.indexing.pipeline import Indexer, cluster_turns, find_chair
from washa.indexing.vectors import cut_turns, kl_transform, speaker_vectors
from washa.metrics import correct_turns
from washa.turns import Turns

WHO = np.array([0, 1, 0, 2, 0, 3, 0, 1, 0, 2, 0, 3])
TURNS = [rng_for(n).normal(3 * np.eye(4)[who], size=(400, 4)).astype("f") for n, who in enumerate(WHO)]


@given(
    arrays(float, st.tuples(st.integers(20, 30), st.integers(1, 4)), elements=st.sampled_from([0.0, 1, 2.5])),
    st.integers(1, 20),
)
def test_lbg_ends_at_exactly_k_even_on_identical_vectors(vectors, k):
    assert sorted(set(lbg(vectors, k))) == list(range(k))


@pytest.mark.parametrize("k", [2, 3, 5, 8])
def test_lbg_finds_clear_clusters(k):
    truth = np.repeat(np.arange(k), 10)
    assert correct_turns(truth, lbg(rng_for(k).normal(10 * truth[:, None] + [0, 0], 0.2), k)).all()


def test_lbg_refuses_more_speakers_than_turns():
    with pytest.raises(InputError):
        lbg(np.eye(3), 4)


def test_the_kl_transform_is_pca_with_one_axis_fewer_than_turns():
    vectors = rng_for(0).standard_normal((6, 40))
    (points, held), pca = kl_transform(vectors), PCA(5).fit(vectors)
    np.testing.assert_allclose(np.abs(points), np.abs(pca.transform(vectors)), atol=1e-9)
    np.testing.assert_allclose(held, pca.explained_variance_ratio_.cumsum())


def test_speaker_vectors_ignore_how_ordinary_a_turn_is():
    np.testing.assert_allclose(speaker_vectors(np.log([[1, 3.0]]) - [[0], [5000]], 1.0), [[0.25, 0.75]] * 2)


def test_one_mean_keeps_what_a_mean_per_turn_removes():
    features, spans = np.repeat([[1.0] * 25, [5.0] * 25, [99.0] * 25], 10, axis=0), np.array([[0, 10], [10, 30]])
    audible = np.arange(30) < 20
    assert [turn[0, 0] for turn in cut_turns(features, spans, audible)] == [-2, 2]
    assert [turn[0, 0] for turn in cut_turns(features, spans, audible, mean_per_turn=True)] == [0, 0]


@pytest.mark.parametrize("passes", [1, 2])
def test_the_chair_is_found_from_the_opening(passes):
    detector = ChairDetector(TURNS, TURNS[0], np.arange(12) == 0)
    np.testing.assert_array_equal(find_chair(detector, 4, Indexer(threshold=-1.5, chair_passes=passes)), WHO == 0)


@pytest.mark.parametrize(("speakers", "threshold"), list(itertools.product([1, 2, 12], [-99.0, 99.0, None])))
def test_any_threshold_leaves_exactly_k_speakers(speakers, threshold):
    indexer = Indexer(threshold=threshold)
    is_chair = find_chair(ChairDetector(TURNS, TURNS[0], np.arange(12) == 0), speakers, indexer)
    assert len(set(cluster_turns(rng_for(0).standard_normal((12, 9)), is_chair, speakers, indexer))) == speakers


def test_the_true_labelling_fits_best():
    assert choose_labelling(turn_moments(TURNS), [np.arange(12) % 4, WHO, np.where(np.arange(12) == 3, 1, WHO)]) == 1


@given(arrays(float, (5, 3), elements=st.floats(-5, 5)), arrays(float, 5, elements=st.floats(0, 4)))
def test_the_best_labels_beat_every_other_sequence(scores, costs):
    def total(labels):
        return scores[np.arange(5), labels].sum() - costs[1:] @ (np.diff(labels) != 0)

    assert total(best_labels(scores, costs)) == pytest.approx(max(map(total, itertools.product(range(3), repeat=5))))


def test_excerpts_come_from_the_right_places():
    samples, spans_s = np.arange(64000, dtype="f"), np.array([[0.1, 0.2], [0.15, 1.5], [3.9, 4.2]])
    for found, (start, end) in zip(excerpts(np.array_split(samples, 9), spans_s), spans_s * 16000, strict=True):
        np.testing.assert_array_equal(found, samples[round(start) : round(end)])


def test_a_backchannel_starts_no_turn():
    lines = Turns.of([(0, 5, "a"), (2, 4, "b"), (5.2, 5.6, "b"), (6, 9, "a"), (8.5, 12, "b")])
    assert list(lines.without_backchannels()) == [(0, 9, "a"), (8.5, 12, "b")]


def test_a_panel_is_seeded_and_has_a_chair_who_opens():
    panel = load_discussions("demo")[1]["hall"][0]
    (samples, truth), (again, _) = panel.load(), panel.load()
    np.testing.assert_array_equal(samples, again)
    assert truth.end_s[0] - truth.start_s[0] > 14
    assert 0.4 < np.mean(np.array(truth.speaker) == truth.speaker[0]) < 0.6
    assert all(one != other for one, other in itertools.pairwise(truth.speaker))
