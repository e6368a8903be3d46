import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyannote.core import Annotation, Segment, Timeline
from pyannote.metrics.diarization import DiarizationErrorRate
from sklearn.metrics import roc_curve

from washa import metrics
from washa.core import InputError, rng_for
from washa.experiments.claims import Claim
from washa.experiments.quoted import CONFUSION
from washa.metrics import Estimate, Trials, equal_error_rate
from washa.report.score_plots import det_curves
from washa.turns import Turns

some_scores = st.lists(st.integers(-5, 5), min_size=1, max_size=30)


def trials(targets, impostors):
    return np.array(targets + impostors, float), np.arange(len(targets + impostors)) < len(targets)


@pytest.mark.parametrize(
    ("targets", "impostors", "expected"),
    [
        ([2, 3], [0, 1], 0),
        ([0, 1], [2, 3], 1),
        ([1, 1], [1, 1, 1], 0.5),
        ([1, 3, 4, 5], [0, 0, 0, 2], 0.25),
        ([1, 2], [0, 1], 0.25),
    ],
)
def test_known_equal_error_rates(targets, impostors, expected):
    assert equal_error_rate(*trials(targets, impostors)) == pytest.approx(expected)


@given(some_scores, some_scores)
def test_the_eer_is_where_the_roc_crosses_the_diagonal(targets, impostors):
    scores, truth = trials(targets, impostors)
    accepted, hit, _ = roc_curve(truth, scores, drop_intermediate=False)
    expected = np.interp(0, accepted - (1 - hit), accepted)
    assert equal_error_rate(scores, truth) == pytest.approx(expected)
    assert equal_error_rate(np.exp(scores), truth) == pytest.approx(expected)


@pytest.mark.parametrize("measure", [equal_error_rate, metrics.det_curve, metrics.min_dcf, metrics.cllr])
def test_one_class_or_a_missing_score_is_refused(measure):
    for scores, truth in (trials([1, 2], []), trials([np.nan], [1])):
        with pytest.raises(InputError):
            measure(scores, truth)


def test_a_det_plot_says_when_there_are_no_errors():
    scores, truth = trials([2, 3], [0, 1])
    assert "no errors" in det_curves({"x": scores}, truth, title="").figure.legends[0].texts[0].get_text()


def test_costs_of_knowing_nothing_and_everything():
    assert metrics.cllr(*trials([0], [0])) == pytest.approx(1)
    assert metrics.min_dcf(*trials([0, 0], [0, 0])) == pytest.approx(1)
    assert metrics.min_dcf(*trials([2, 3], [0, 1])) == 0


def test_a_bootstrap_draw_equals_repeating_the_speakers():
    speaker, claim = np.repeat(np.arange(3), 30), np.tile(np.arange(3), 30)
    scores, drawn = rng_for(0).normal(speaker == claim), np.array([[1.0, 1, 1], [2, 0, 1]])
    repeats = np.where(speaker == claim, drawn[1, speaker], drawn[1, speaker] * drawn[1, claim]).astype(int)
    repeated, truth = np.repeat(scores, repeats), np.repeat(speaker == claim, repeats)
    assert metrics.bootstrap_eer(scores, Trials(speaker, claim), drawn).draws[1] == pytest.approx(
        100 * equal_error_rate(repeated, truth)
    )
    accepts, rejects = metrics.bootstrap_rates(scores > 0.5, Trials(speaker, claim), drawn)
    assert accepts.draws[1] == pytest.approx(100 * (repeated[~truth] > 0.5).mean())
    assert rejects.draws[1] == pytest.approx(100 * (repeated[truth] <= 0.5).mean())


def test_the_papers_table_3_gives_its_accuracy():
    table = np.array(CONFUSION)
    correct = metrics.correct_turns(*np.repeat(np.indices(table.shape).reshape(2, -1), table.ravel(), axis=1))
    assert (correct.sum(), len(correct), round(100 * correct.mean(), 1)) == (86, 127, 67.7)


@st.composite
def turns(draw):
    rows = []
    for speaker in range(draw(st.integers(1, 4))):
        edges = sorted(draw(st.sets(st.integers(0, 300), min_size=2, max_size=8)))
        rows += [(a / 10, b / 10, f"s{speaker}") for a, b in zip(edges[::2], edges[1::2], strict=False)]
    return Turns.of(rows)


def annotation(given_turns):
    result = Annotation()
    for start, end, speaker in given_turns:
        result[Segment(start, end), speaker] = speaker
    return result


@given(turns(), turns(), st.sampled_from([0, 0.25]))
def test_der_matches_pyannote(truth, found, forgiven_s):
    measure = DiarizationErrorRate(collar=2 * forgiven_s)
    parts = measure(annotation(truth), annotation(found), uem=Timeline([Segment(-1, 40)]), detailed=True)
    expected = [parts[name] for name in ("missed detection", "false alarm", "confusion", "total")]
    assert list(metrics.diarization_error(truth, found, forgiven_s=forgiven_s)) == pytest.approx(expected, abs=1e-6)


def test_finding_nothing_misses_everything():
    assert metrics.diarization_error(Turns.of([(0, 9, "a")]), Turns.of([])).rate == 1


@pytest.mark.parametrize(
    ("low", "high", "options", "kind", "verdict"),
    [
        (0.1, 2, {}, "open", "reproduced"),
        (-1, 2, {}, "open", "inconclusive"),
        (-2, -0.1, {}, "open", "not reproduced"),
        (-1, 0.4, {"margin": 0.5, "below": True}, "open", "reproduced"),
        (0.1, 2, {"testable": False}, "open", "not testable"),
        (0.1, 2, {}, "demo", "demo only"),
    ],
)
def test_a_verdict_needs_the_whole_interval(low, high, options, kind, verdict):
    claim = Claim("id", "02", "text", "development", 1.0, **options)
    assert claim.verdict(Estimate(np.linspace(low, high, 1001)), kind) == verdict
