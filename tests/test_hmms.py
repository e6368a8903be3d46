import numpy as np
import pytest
from hmmlearn.base import BaseHMM

from washa.core import InputError, rng_for
from washa.data.digits import demo_corpus
from washa.experiments.rotations import ROTATIONS, Experiment, background_models
from washa.signal.streams import Streams
from washa.verification import training
from washa.verification.decoding import best_path, best_scores
from washa.verification.lexicon import Lexicon
from washa.verification.network import PAUSE, Grammar
from washa.verification.settings import PRESETS

pytestmark = pytest.mark.xdist_group("hmms")
ROTATION = ROTATIONS[0]


@pytest.fixture(scope="module")
def experiment():
    return Experiment(demo_corpus(0, per_group=4), PRESETS["paper"])


@pytest.fixture(scope="module")
def hmms(experiment):
    return background_models(experiment, ROTATION.background)


@pytest.fixture(scope="module")
def tested(experiment):
    utterances = experiment.corpus.select("test", experiment.corpus.groups[ROTATION.test])
    return [(utterance, experiment.streams(utterance, 30)) for utterance in utterances]


class Given(BaseHMM):
    """hmmlearn's dense search, on given log densities."""

    def _check(self):
        pass

    def _compute_log_likelihood(self, densities):
        return np.vstack(
            [densities[:-1], np.where(np.arange(self.n_components) == self.n_components - 1, densities[-1], -np.inf)]
        )


def dense(network):
    model = Given(len(network))
    model.startprob_, model.transmat_ = np.eye(len(network))[0], network.transitions()
    return model


def test_table_1_has_forty_units_and_two_pauses():
    units = Lexicon.japanese().units
    assert len(set(units)) == 42
    assert {"i+chi,U", "i-chi,D", "ze+ro,D", "kyu-u,U", "sa-N,D", "sil", "sp"} <= set(units)


@pytest.mark.parametrize(("length", "weight"), [(4, 0.3), (None, 0.7), (1, 1.0)])
def test_the_decoder_finds_hmmlearns_path_and_score(hmms, tested, length, weight):
    network = hmms.topology.sp_network(Grammar.any_words(hmms.topology.lexicon, length))
    streams = tested[0][1]
    spectral, prosodic = hmms.spectral.score(streams.spectral), hmms.prosodic.score(streams.prosodic)
    score, path = dense(network).decode(
        (1 - weight) * spectral[:, network.spectral].astype(float) + weight * prosodic[:, network.prosodic]
    )
    assert best_scores(network, spectral[..., None], prosodic[..., None], [weight]).item() == pytest.approx(
        score, rel=1e-5
    )
    if weight < 1:  # without the spectrum, many paths tie
        np.testing.assert_array_equal(best_path(network, spectral, prosodic, weight), path)


def test_no_weight_on_pitch_is_the_s_hmm(experiment, tested):
    scorer = experiment.scorer(ROTATION)
    densities = scorer.densities(tested[3][1])
    together = scorer.together(densities, [0.0, 0.5])
    np.testing.assert_allclose(together[:, 0], scorer.apart(densities)[:, 0], atol=1e-5)
    assert np.abs(together[:, 0] - together[:, 1]).max() > 0.05


def test_searches_side_by_side_equal_those_alone(experiment, tested):
    scorer, weights = experiment.scorer(ROTATION), list(np.linspace(0, 1, 21))
    densities = scorer.densities(tested[0][1])
    alone = np.hstack([scorer.together(densities, [weight]) for weight in weights])
    np.testing.assert_allclose(scorer.together(densities, weights), alone, atol=1e-4)


def test_flat_start_learns_the_words_and_their_places(hmms, tested):
    network, right, errors = hmms.topology.s_network(Grammar.any_words(hmms.topology.lexicon, 4)), [], []
    for utterance, streams in tested:
        path = hmms.align(network, streams)
        starts = [np.argmax(network.slot[path] == slot) for slot in range(4)]
        right += [
            str(network.syllable[path[start]] // 2) == word for start, word in zip(starts, utterance.words, strict=True)
        ]
        errors += list(np.abs(starts - utterance.source.render().word_spans[:, 0]))
    assert np.mean(right) > 0.9
    assert np.median(errors) <= 3


def test_accents_are_read_off_the_slope(hmms, tested):
    agreed = [
        "UD"[accent] == true
        for utterance, streams in tested
        for (_, accent, _), true in zip(
            training.label_syllables(hmms, training.Example("", streams, utterance.words)),
            utterance.source.accents,
            strict=True,
        )
    ]
    assert np.mean(agreed) > 0.7


def test_baum_welch_raises_the_likelihood(experiment, hmms):
    examples, history = experiment.examples(experiment.corpus.groups["B"][:2]), []
    for _ in range(4):
        networks = [hmms.topology.transcript(example.words) for example in examples]
        densities = [
            hmms.spectral.score(e.streams.spectral)[:, n.spectral] for e, n in zip(examples, networks, strict=True)
        ]
        history.append(sum(dense(n).score(d.astype(float)) for n, d in zip(networks, densities, strict=True)))
        hmms = training.baum_welch(hmms, examples)
    assert (np.diff(history) > 0).all()


def test_a_hopeless_transcript_still_has_posteriors(hmms):
    network = hmms.topology.transcript("1234")
    densities = np.where(network.syllable == PAUSE, 0.0, -2000.0) + rng_for(0).standard_normal((90, len(network)))
    np.testing.assert_allclose(training.state_posteriors(network, densities).sum(axis=1), 1)


def test_too_few_frames_give_no_path_and_a_clear_error(hmms, tested):
    short = Streams(tested[0][1].spectral[:20], tested[0][1].prosodic[:20])
    assert hmms.align(hmms.topology.transcript("1234"), short) is None
    with pytest.raises(InputError, match=r"clip: too short .* need 0\.\d+ s"):
        training.baum_welch(hmms, [training.Example("clip", short, tuple("1234"))])


@pytest.mark.parametrize("preset", PRESETS)
def test_true_speakers_outscore_impostors(experiment, preset):
    scores = Experiment(experiment.corpus, PRESETS[preset]).decode([30], [ROTATION]).apart[ROTATION, 30][:, 0]
    by_pair = scores.reshape(4, -1, 4).mean(axis=1)
    assert (by_pair.argmax(axis=1) == np.arange(4)).all()
