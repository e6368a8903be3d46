import numpy as np
import pytest
from sklearn.mixture import GaussianMixture

from washa import mixtures
from washa.core import rng_for
from washa.mixtures import GMM, Share

FRAMES = (
    rng_for(0).standard_normal((3000, 3)) + np.repeat([[0, 0, 50], [5, 1, 50], [-3, 6, 50]], 1000, axis=0)
).astype("f")


def as_sklearn(gmm, **options):
    start = {"weights_init": gmm.weights[0], "means_init": gmm.means[0], "precisions_init": 1 / gmm.variances[0]}
    model = GaussianMixture(gmm.weights.shape[1], covariance_type="diag", reg_covar=0, **start, **options)
    model.weights_, model.means_, model.precisions_cholesky_ = gmm.weights[0], gmm.means[0], gmm.variances[0] ** -0.5
    return model


@pytest.mark.parametrize("components", [1, 3, 32, 300])
def test_scores_match_scikit_learn(components):
    rng = rng_for(components)
    shape = (11, components, 3)
    gmm = GMM(rng.dirichlet(np.ones(components), 11), rng.normal(FRAMES.mean(0), 3, shape), rng.uniform(0.5, 3, shape))
    expected = [as_sklearn(gmm[[m]]).score_samples(FRAMES.astype(float)) for m in range(11)]
    np.testing.assert_allclose(gmm.score(FRAMES).T, expected, atol=1e-3)


@pytest.mark.parametrize("count", [0, 1, 23, 25, 193])
@pytest.mark.parametrize("size", [1, 4, 5])
def test_a_score_does_not_depend_on_what_is_scored_with_it(count, size):
    gmm = mixtures.train(np.split(FRAMES, 6), components=3, passes=1)
    found = gmm[:size].score(np.asfortranarray(FRAMES[:count], float))
    np.testing.assert_allclose(found, gmm.score(FRAMES)[:count, :size], atol=1e-3)


def test_frames_of_another_width_are_refused():
    with pytest.raises(ValueError, match="features"):
        mixtures.flat_start(FRAMES, 1).score(FRAMES[:, :1])


@pytest.mark.filterwarnings("ignore:Best performing")
def test_an_em_step_matches_scikit_learn():
    start = mixtures.train([FRAMES], components=3, passes=1)
    ours, theirs = (
        mixtures.update(start, [Share(FRAMES)], floor=np.zeros(3)),
        as_sklearn(start, max_iter=1).fit(FRAMES.astype(float)),
    )
    for found, expected in zip(
        (ours.weights, ours.means, ours.variances), (theirs.weights_, theirs.means_, theirs.covariances_), strict=True
    ):
        np.testing.assert_allclose(found[0], expected, atol=1e-3)


def test_likelihood_never_falls():
    gmm, history = mixtures.split(mixtures.train([FRAMES], components=2, passes=1), 3), []
    for _ in range(15):
        history.append(gmm.score(FRAMES).mean(dtype=float))
        gmm = mixtures.update(gmm, [Share(FRAMES)], floor=np.zeros(3))
    assert np.diff(history).min() > -1e-5
    assert history[-1] > history[0]


def test_map_weighs_the_prior_as_so_many_frames():
    prior = GMM(np.ones((1, 1)), np.zeros((1, 1, 1)), np.ones((1, 1, 1)))
    adapted = mixtures.adapt(prior, [Share(np.full((30, 1), 4.0))], relevance=10)
    assert adapted.means.item() == pytest.approx(3)
    assert adapted.variances.item() == pytest.approx(0.25 * (1 + 3**2) + 0.75 * 1**2)


def test_occupancy_counts_as_repeats():
    gmm, floor = mixtures.train([FRAMES], components=2), np.zeros(3)
    weighted = mixtures.update(gmm, [Share(FRAMES, np.where(np.arange(3000) < 1000, 2.0, 1.0))], floor=floor)
    repeated = mixtures.update(gmm, [Share(np.vstack([FRAMES, FRAMES[:1000]]))], floor=floor)
    np.testing.assert_allclose(weighted.means, repeated.means, atol=1e-3)


@pytest.mark.parametrize("parts", [[np.ones((50, 2))], [FRAMES * [1, 0, 1]], [FRAMES, FRAMES[:0]], [FRAMES[:1]]])
def test_degenerate_data_gives_finite_models(parts):
    gmm = mixtures.train(parts, components=8)
    assert np.isfinite(gmm.score(parts[0])).all()
    assert (gmm.variances > 0).all()
    np.testing.assert_allclose(gmm.weights.sum(axis=1), 1)
