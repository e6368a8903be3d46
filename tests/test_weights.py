import numpy as np
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

from washa.core import InputError, rng_for
from washa.verification.weights import Boosting, Round, boost, combine, fit_lda

TRUTH = np.arange(1100) < 100
SCORES = rng_for(0).standard_normal((1100, 2)) @ [[1, 0.3], [0, 0.5]] + TRUTH[:, None] * [2, 1.2]


class Scripted:
    """Stands in for a generator, and draws the trials that it is told to."""

    def __init__(self, *draws):
        self.draws, self.weights = list(draws), []

    def choice(self, n, size, p):
        self.weights.append(p)
        return np.array(self.draws.pop(0))


def test_one_round_is_scikit_learns_lda():
    lda = LinearDiscriminantAnalysis(solver="lsqr").fit(SCORES, TRUTH)
    expected = np.append(lda.coef_, lda.intercept_)
    (first,) = boost(SCORES, TRUTH, rounds=1, rng=rng_for(1), boosting=Boosting(unit_norm=False))
    np.testing.assert_allclose(first.line, expected, rtol=1e-9)
    assert combine([first]).prosodic == round(expected[1] / expected[:2].sum(), 2)


def test_two_rounds_worked_out_by_hand():
    # Each class is a square of side 2, so the scatter is the unit matrix. The means are (1.5, 0) and (0, 0).
    square = np.array([[1, 1], [1, -1], [-1, 1], [-1, -1]])
    scores, truth = np.vstack([square + np.array([1.5, 0]), square]), np.arange(8) < 4
    scores, truth = np.vstack([scores, square + np.array([4.5, 0]), square - np.array([3, 0])]), np.tile(truth, 2)
    rng = Scripted([0, 1, 2, 3, 4, 5, 6, 7] * 2)
    first, second = boost(scores, truth, rounds=2, rng=rng, boosting=Boosting())

    # Round 1 sees means at x = 3 and x = -1.5, so it cuts at x = 0.75. Trials 2-5 lie on the wrong side.
    np.testing.assert_allclose(first.line, [1, 0, -0.75], atol=1e-12)
    assert (first.error, first.vote) == pytest.approx((4 / 16, 0.5 * np.log(3)))
    # Those four now share half of the weight, and the other twelve the rest.
    np.testing.assert_allclose(rng.weights[0], np.where(np.isin(np.arange(16), [2, 3, 4, 5]), 1 / 8, 1 / 24))
    # Round 2 draws the two inner squares, cuts at the same place, and so errs on exactly half: it gets no vote.
    np.testing.assert_allclose(np.abs(second.line), [1, 0, 0.75], atol=1e-12)
    assert (second.error, second.vote) == pytest.approx((0.5, 0))
    assert combine([first, second]).spectral == 1


def test_a_line_that_is_mostly_wrong_is_turned_round():
    scores = np.array([[3, 0], [4, 1], [5, 0], [-1, 1], [-3, 0], [-4, 1], [-5, 0], [1, 1], [-1.5, 0], [1.5, 0.0]])
    truth = np.array([1, 1, 1, 1, 0, 0, 0, 0, 1, 0], bool)
    (only,) = boost(
        scores, truth, rounds=1, rng=Scripted([3, 8, 7, 9] * 2 + [3, 7]), boosting=Boosting(resample_first=True)
    )
    np.testing.assert_allclose(only.line, [1, 0, 0], atol=0.2)
    assert only.error == pytest.approx(0.4)


@pytest.mark.parametrize(
    ("lines", "votes", "prosodic"),
    [
        ([(1, 0), (0, 1)], (3, 1), 0.25),
        ([(2, 1), (1, -0.5)], (1, 0.5), 0.23),
        ([(1, -2)], (1,), 0),
        ([(-1, 2)], (1,), 1),
        ([(-1, -2)], (1,), 0),
    ],
)
def test_lines_are_summed_by_vote_and_clipped(lines, votes, prosodic):
    history = [Round(np.array([*line, 0.0]), 0.1, vote, None) for line, vote in zip(lines, votes, strict=True)]
    assert combine(history).prosodic == prosodic


def test_separable_scores_end():
    history = boost(SCORES + 50 * TRUTH[:, None], TRUTH, rounds=5, rng=rng_for(2), boosting=Boosting())
    assert np.isfinite([step.vote for step in history]).all()


def test_one_class_is_refused():
    with pytest.raises(InputError, match="both"):
        fit_lda(SCORES, np.zeros(1100, bool))
