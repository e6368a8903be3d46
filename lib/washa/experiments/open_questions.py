"""The four questions that Asami et al. leave open (§5; notebook 06). In white noise, weights are rounded to 0.1."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from sklearn.linear_model import LogisticRegression

from washa.core import Floats
from washa.data.digits import Corpus
from washa.experiments.fusion import Histories, Results, boost_on_development
from washa.experiments.rotations import (
    GRID,
    Decoded,
    Experiment,
    Rotation,
    Scores,
    mean_eer,
    mean_error_rates,
    trials_of,
)
from washa.metrics import Estimate, cllr, equal_error_rate, min_dcf
from washa.verification.weights import combine

Weights = dict[tuple[Rotation, float], float]


def estimated_weights(histories: Histories, rounds: int = 2) -> Weights:
    """Return the paper's boosted λp for each rotation and SNR, from the first seed."""
    return {key: combine(seeds[0][:rounds]).prosodic for key, seeds in histories.items()}


def _column(together: Scores, rotation: Rotation, snr: float, weight: float) -> Floats:
    return together[rotation, snr][:, round(weight * (len(GRID) - 1))].astype(float)


def _by_snr(keys: Weights | Histories) -> dict[float, list[Rotation]]:
    return {snr: [rotation for rotation, at in keys if at == snr] for _, snr in keys}


def threshold_study(
    corpus: Corpus, decoded: Decoded, weights: Weights, promised: float = 0.01
) -> tuple[Results, pd.DataFrame]:
    """Set a threshold on the development group. Return the test group's error rates, and a table with the costs."""
    rates, table = {}, {}
    for snr, rotations in _by_snr(weights).items():
        accepted, costs = {}, []
        for r in rotations:
            known, tested = (_column(decoded.together, which, snr, weights[r, snr]) for which in (r.swapped, r))
            known_truth, truth = (trials_of(corpus, group).is_target for group in (r.development, r.test))
            threshold = np.quantile(known[~known_truth], 1 - promised)
            accepted[r] = tested > threshold
            calibration = LogisticRegression(class_weight="balanced").fit(known[:, None], known_truth)
            promised_rejections = 100 * np.mean(known[known_truth] <= threshold)
            costs.append(
                (
                    promised_rejections,
                    min_dcf(tested, truth),
                    cllr(calibration.decision_function(tested[:, None]), truth),
                )
            )
        rates["False acceptances", snr], rates["False rejections", snr] = accepts, rejects = mean_error_rates(
            corpus, accepted
        )
        rejections, dcf, bits = np.mean(costs, axis=0)
        table[f"{snr:g} dB"] = {
            "false acceptances, promised (%)": 100 * promised,
            "false acceptances, actual (%)": accepts.value,
            "false rejections, promised (%)": rejections,
            "false rejections, actual (%)": rejects.value,
            "minDCF": dcf,
            "Cllr (bits)": bits,
        }
    return rates, pd.DataFrame(table)


def true_score_study(corpus: Corpus, decoded: Decoded, weights: Weights) -> Results:
    """Compare eq. 11's weight with the one at which the SP-HMM itself is best on the development group."""
    results = {}
    for snr, rotations in _by_snr(weights).items():
        searched = {}
        for r in rotations:
            truth = trials_of(corpus, r.development).is_target
            searched[r] = GRID[
                np.argmin([equal_error_rate(column, truth) for column in decoded.together[r.swapped, snr].T])
            ]
        for name, chosen in {"Eq. 11": {r: weights[r, snr] for r in rotations}, "True SP-HMM scores": searched}.items():
            results[name, snr] = mean_eer(corpus, {r: _column(decoded.together, r, snr, chosen[r]) for r in rotations})
    return results


def vote_study(corpus: Corpus, apart: Scores, histories: Histories) -> Results:
    """Compare AdaBoost's vote with eq. 15 as decisions on the test group, by the mean of both error rates."""
    results = {}
    for snr, rotations in _by_snr(histories).items():
        for name, say in (("Eq. 15", np.asarray), ("AdaBoost's vote", np.sign)):
            accepted = {
                r: np.sum(
                    [step.vote * say(apart[r, snr] @ step.line[:2] + step.line[2]) for step in histories[r, snr][0]],
                    axis=0,
                )
                > 0
                for r in rotations
            }
            results[name, snr] = Estimate.mean(mean_error_rates(corpus, accepted))
    return results


def paper_on_grid(
    corpus: Corpus, decoded: Decoded, weights: Weights, snr: float, rotations: Sequence[Rotation]
) -> dict[str, Estimate]:
    """Return what `paper_in` does for white noise, from trials that are decoded already."""
    return {
        name: mean_eer(corpus, {r: _column(decoded.together, r, snr, share * weights[r, snr]) for r in rotations})
        for share, name in enumerate(("S-HMM", "paper"))
    }


def paper_in(experiment: Experiment, snr: float, rotations: Sequence[Rotation]) -> dict[str, Estimate]:
    """Run the whole method in the experiment's noise, with weights from the development group in development clips."""
    known = replace(experiment, noise_part="development").decode_at({(r.swapped, snr): [0.0] for r in rotations}).apart
    weights = estimated_weights(boost_on_development(experiment, known, rounds=experiment.verifier.rounds, seeds=1))
    decoded = experiment.decode_at({key: [0.0, weight] for key, weight in weights.items()}).together
    return {
        name: mean_eer(experiment.corpus, {r: decoded[r, snr][:, column] for r in rotations})
        for column, name in enumerate(("S-HMM", "paper"))
    }


def mean_over(results: Results, system: str) -> Estimate:
    """Return one system's mean over all of its conditions."""
    return Estimate.mean(value for (name, _), value in results.items() if name == system)
