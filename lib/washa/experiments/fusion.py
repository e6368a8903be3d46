"""Tables 2 and 3 of Asami et al.: the two ways of fusing, and boosted weights (notebooks 02 and 03)."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from washa.compute import cached, parallel_map
from washa.core import Bools, Floats, choose, rng_for
from washa.data.digits import Corpus
from washa.data.sources import Spliced
from washa.experiments.rotations import (
    GRID,
    ROTATIONS,
    Experiment,
    Rotation,
    Scores,
    background_models,
    mean_eer,
    same_pitch_class,
    trials_of,
)
from washa.metrics import Estimate, bootstrap_ratio
from washa.signal.frames import FRAMES_PER_S, runs
from washa.verification.network import Grammar
from washa.verification.settings import PRESETS, Verifier
from washa.verification.weights import Round, boost, combine

Results = dict[tuple[str, float], Estimate]  #: by system and SNR


def verifier_preset(name: str, *, components: int = 4) -> Verifier:
    """Return the ``paper`` or ``literal`` settings, with some number of Gaussians a state."""
    verifier = choose("preset", name, PRESETS)
    return replace(verifier, training=replace(verifier.training, components=components))


def describe(corpus: Corpus) -> pd.DataFrame:
    """Count each group's speakers, strings, distinct recordings and trials."""
    rows = {}
    for group, speakers in corpus.groups.items():
        tested, is_target = corpus.select("test", speakers), trials_of(corpus, group).is_target
        tokens = {t for u in tested for t in (u.source.tokens if isinstance(u.source, Spliced) else [u.name])}
        rows[group] = {
            "speakers": len(speakers),
            "high voices": len(corpus.high_voices & set(speakers)),
            "training strings": len(corpus.select("train", speakers)),
            "test strings": len(tested),
            "distinct test recordings": len(tokens),
            "true trials": is_target.sum(),
            "impostor trials": (~is_target).sum(),
            "of the same pitch class": (~is_target & same_pitch_class(corpus, group)).sum(),
        }
    return pd.DataFrame(rows).rename_axis(columns="group").T


def fuse_late(apart: Scores) -> Scores:
    """Return ω_s·q_s + ω_p·q_p (§2.5), a column for each ω_p of the grid."""
    return {key: pairs @ np.array([1 - np.array(GRID), GRID]) for key, pairs in apart.items()}


def eer_by_column(
    corpus: Corpus, scores: Scores, *, same_pitch: bool = False, rotations: Sequence[Rotation] = ROTATIONS
) -> dict[float, list[Estimate]]:
    """Return, for each SNR, the EER of each column of scores, averaged over the rotations."""
    return {
        snr: [
            mean_eer(corpus, {r: scores[r, snr][:, column] for r in rotations}, same_pitch=same_pitch)
            for column in range(scores[rotations[0], snr].shape[1])
        ]
        for snr in dict.fromkeys(snr for _, snr in scores)
    }


def best_column(eers: Sequence[Estimate]) -> int:
    """Return the column with the lowest EER: the choice after the fact."""
    return int(np.argmin([eer.value for eer in eers]))


def table_2(late: dict[float, list[Estimate]], together: dict[float, list[Estimate]]) -> Results:
    """Pick each stream alone, and each way of fusing at its best weight, from two sweeps over the grid."""
    picked = {
        "S-HMM": {snr: eers[0] for snr, eers in late.items()},
        "P-HMM": {snr: eers[-1] for snr, eers in late.items()},
        "Late fusion": {snr: eers[best_column(eers)] for snr, eers in late.items()},
        "SP-HMM": {snr: eers[best_column(eers)] for snr, eers in together.items()},
    }
    return {(system, snr): eer for system, row in picked.items() for snr, eer in row.items()}


def gaussian_sweep(experiment: Experiment, counts: Sequence[int], snrs: Sequence[float]) -> Results:
    """Return the SP-HMM's EER at its best weight by SNR and Gaussians a state, on the rotations that test group A."""
    rotations, results = [rotation for rotation in ROTATIONS if rotation.test == "A"], {}
    for count in counts:
        verifier = replace(experiment.verifier, training=replace(experiment.verifier.training, components=count))
        together = replace(experiment, verifier=verifier).decode(snrs, rotations).together
        for snr, eers in eer_by_column(experiment.corpus, together, rotations=rotations).items():
            results[f"{snr:g} dB", float(count)] = eers[best_column(eers)]
    return results


def boundary_errors(experiment: Experiment, weights: dict[float, float]) -> Results:
    """Return how far forced alignment puts word edges from the true ones, in ms; ``weights`` is λp by SNR.

    The result is empty for a corpus whose boundaries are not known.
    """
    if experiment.corpus.kind == "own":
        return {}
    rotations = list({rotation.test: rotation for rotation in ROTATIONS}.values())
    results = {}
    for snr, weight in weights.items():
        found = parallel_map(
            _boundary_errors, [(experiment, r, float(snr), weight) for r in rotations], what="alignment"
        )
        speakers, errors = [s for part, _ in found for s in part], np.concatenate([part for _, part in found])
        for system, column in zip(("S-HMM", "SP-HMM"), errors.T, strict=True):
            results[system, snr] = bootstrap_ratio(column, np.ones(len(column)), speakers, rng=rng_for("alignment"))
    return results


@cached
def _boundary_errors(
    experiment: Experiment, rotation: Rotation, snr_db: float, weight: float
) -> tuple[list[str], Floats]:
    hmms, rows = background_models(experiment, rotation.background), []
    utterances = experiment.corpus.select("test", experiment.corpus.groups[rotation.test])[::4]
    for utterance in utterances:
        streams, truth = experiment.streams(utterance, snr_db), utterance.source.render().word_spans
        network = hmms.topology.sp_network(Grammar.exactly(hmms.topology.lexicon, utterance.words))
        for prosodic in (0.0, weight):
            slots = network.slot[hmms.align(network, streams, prosodic)]
            spans = np.vstack([runs(slots == slot) for slot in range(len(utterance.words))])
            rows.append(np.abs(spans - np.asarray(truth)).mean() * 1000 / FRAMES_PER_S)
    return [utterance.speaker for utterance in utterances], np.reshape(rows, (-1, 2))


Histories = dict[tuple[Rotation, float], list[list[Round]]]  #: for each rotation and SNR, the rounds of each seed


def boost_on_development(experiment: Experiment, apart: Scores, *, rounds: int, seeds: int) -> Histories:
    """Run AdaBoost for each rotation on its development group's (q_s, q_p), at the SNR of the test."""
    return {
        (rotation, snr): [
            boost(
                apart[rotation.swapped, snr].astype(float),
                trials_of(experiment.corpus, rotation.development).is_target,
                rounds=rounds,
                rng=rng_for(experiment.seed, "boost", *rotation, snr, seed),
                boosting=experiment.verifier.boosting,
            )
            for seed in range(seeds)
        ]
        for rotation, snr in sorted(((known.swapped, snr) for known, snr in apart), key=lambda key: key[0])
    }


def boosted_weights(histories: Histories) -> dict[tuple[Rotation, float], list[float]]:
    """Return λp after 1, 2, ... rounds of the first seed, then of the second seed, and so on."""
    return {
        key: [combine(history[: done + 1]).prosodic for history in seeds for done in range(len(history))]
        for key, seeds in histories.items()
    }


def rounds_name(rounds: int) -> str:
    return f"{rounds} round{'s' * (rounds > 1)}"


def table_3(eers: dict[float, list[Estimate]], *, rounds: int) -> Results:
    """Average the EERs of `boosted_weights` over the seeds."""
    return {
        (rounds_name(done + 1), snr): Estimate.mean(columns[done::rounds])
        for done in range(rounds)
        for snr, columns in eers.items()
    }


def boosting_differences(results: Results) -> dict[str, Estimate]:
    """Return the paired difference behind each claim about boosting, wherever ``results`` has what it needs."""
    differences: dict[str, Estimate] = {}
    for snr in dict.fromkeys(snr for _, snr in results):
        eer = {system: value for (system, at), value in results.items() if at == snr}
        found = {"lda-beats-spectral": eer["S-HMM"] - eer["1 round"]}
        if "2 rounds" in eer:
            found["second-round"] = eer["1 round"] - eer["2 rounds"]
            found["close-to-best"] = eer["2 rounds"] - eer["SP-HMM"]
        if "5 rounds" in eer:
            later = Estimate.mean(eer[rounds_name(rounds)] for rounds in (3, 4, 5))
            found |= {"later-rounds-worse": later - eer["2 rounds"], "later-beat-spectral": eer["S-HMM"] - later}
        differences |= {f"{name}-{snr:g}": difference for name, difference in found.items()}
    return differences


def exported(corpus: Corpus, apart: Scores) -> dict[str, Floats | Bools]:
    """Name the trial scores as `washa.published.trial_scores` reads them."""
    scores = {f"{''.join(rotation)} {snr:g}": pairs.astype(np.float16) for (rotation, snr), pairs in apart.items()}
    return {**scores, **{f"{''.join(r)} truth": trials_of(corpus, r.test).is_target for r, _ in apart}}
