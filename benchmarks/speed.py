"""``make bench``: washa's speed through each interface, beside its peers in the same run, on untuned inputs."""

import atexit
import json
import os
import resource
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path

import numpy as np
import soundfile
from common import Praat, Swift, main, pretrained, row, senko
from hmmlearn.hmm import GMMHMM
from sklearn.mixture import GaussianMixture
from threadpoolctl import threadpool_limits

import washa as api
from washa.api.pitch import pitch_tracker
from washa.data.audio import read_audio, write_audio
from washa.data.digits import load_digits
from washa.data.readers import open_readers
from washa.data.tables import write_table
from washa.data.turn_files import format_rttm
from washa.experiments.panels import STUDIO, assemble
from washa.experiments.rotations import ROTATIONS, Experiment
from washa.indexing.anchors import AnchorBank
from washa.models import packaged
from washa.signal.mfcc import spectral_features, subtract_mean
from washa.signal.noise import add_noise
from washa.turns import Turns
from washa.verification.decoding import best_scores
from washa.verification.settings import PRESETS

BASELINE = "import numpy, scipy.fft, soundfile"
FOLDER = Path(tempfile.mkdtemp())
atexit.register(shutil.rmtree, FOLDER)
METHODS = ("paper", "robust")
_MEASURE = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status > 1)"
)


def seconds(work: Callable[[], object], repeats: int = 3, clock: Callable[[], float] = time.perf_counter) -> float:
    """Return the best time of some runs."""
    times = []
    for _ in range(repeats):
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def process(*command: object, repeats: int = 1) -> tuple[float, float]:
    """Return a whole process's wall time, and the peak memory of its largest process in GB."""
    peaks: list[float] = []
    run = partial(subprocess.check_output, [sys.executable, "-S", "-c", _MEASURE, *map(str, command)])
    return seconds(lambda: peaks.append(int(run()) / 1e6), repeats), max(peaks)


def washa(*arguments: object, repeats: int = 1) -> tuple[float, float]:
    return process(sys.executable, "-m", "washa", *arguments, repeats=repeats)


@cache
def meeting(minutes: float) -> tuple[Path, Turns]:
    """A studio panel with a seed of its own, cut or repeated to a length."""
    samples, truth = _panel()
    path, length = FOLDER / f"{minutes:g}.wav", round(minutes * 60 * 16000)
    with soundfile.SoundFile(path, "w", 16000, 1, "PCM_16") as file:
        for start in range(0, length, len(samples)):
            file.write(samples[: length - start])
    return path, Turns.of(turn for turn in truth if turn[1] < minutes * 60)


@cache
def _panel() -> tuple[np.ndarray, Turns]:
    form = replace(STUDIO, speakers=(8, 8), turns=160)
    return assemble(open_readers("librispeech-test-clean", "evaluation"), form, 1, seed=77)[0].load()


@cache
def phrases() -> list[str]:
    """Write tables of ten speakers, ten others and one alone, and 450 test strings; return those."""
    corpus, rng = load_digits("open", seed=77, test_strings=45), np.random.default_rng(77)

    def write(role: str, speakers: tuple[str, ...]) -> list[tuple[str, str, str]]:
        chosen = corpus.select(role, speakers)
        for u in chosen:
            write_audio(FOLDER / f"{u.name}.wav", add_noise(u.source.render().samples, 30, rng=rng))
        return [(f"{u.name}.wav", u.speaker, " ".join(u.words)) for u in chosen]

    ten = write("train", corpus.groups["B"])
    for name, rows in {"ten": ten, "one": ten[:10], "others": write("train", corpus.groups["C"])}.items():
        write_table(FOLDER / f"{name}.csv", ["path", "speaker", "text"], rows)
    return [path for path, _, _ in write("test", corpus.groups["B"])]


def trials(voices: Path, copies: int) -> Path:
    """Write a table of 4,500 trials, times ``copies``; each copy has files of its own."""
    names, rows = api.load_voices(voices).names, []
    for copy in range(copies):
        for path in phrases():
            if not (link := FOLDER / f"{copy}-{path}").exists():
                link.hardlink_to(FOLDER / path)
            rows += [(link.name, name) for name in names]
    write_table(FOLDER / "trials.csv", ["path", "claim"], rows)
    return FOLDER / "trials.csv"


class SameHmm(GMMHMM):
    """hmmlearn's GMMHMM, told that branches cost nothing and that a path must reach the last state."""

    def _check(self) -> None:
        pass

    def _compute_log_likelihood(self, frames: np.ndarray) -> np.ndarray:
        densities = super()._compute_log_likelihood(frames)
        densities[-1, :-1] = -np.inf
        return densities


def kernels(_: Path) -> None:
    row("One thread", "washa (s)", "Peer", "Peer (s)", "Times faster", "Largest difference")
    experiment = Experiment(load_digits("open"), PRESETS["paper"])
    hmms = (scorer := experiment.scorer(ROTATIONS[0])).background
    network, strings = (
        hmms.topology.s_network(scorer.grammar),
        experiment.corpus.select("test", experiment.corpus.groups["C"]),
    )
    frames, states = [experiment.streams(u, 15).spectral for u in strings[::40]], hmms.spectral[network.spectral]
    peer = SameHmm(len(network), 4)
    peer.startprob_, peer.transmat_ = np.eye(len(network))[0], network.transitions()
    peer.weights_, peer.means_, peer.covars_ = states.weights, states.means, states.variances
    bank = packaged(AnchorBank, "anchors").models
    turn = subtract_mean(spectral_features(read_audio(meeting(5)[0])))
    anchors = [GaussianMixture(32, covariance_type="diag") for _ in range(len(bank))]
    for anchor, weights, means, variances in zip(anchors, bank.weights, bank.means, bank.variances, strict=True):
        anchor.weights_, anchor.means_, anchor.precisions_cholesky_ = weights, means, variances**-0.5
    coefficients, powers = np.ones((256, 51), np.float32), np.ones((51, 384), np.float32)
    tiles, product = round(len(bank) * 32 / 256 * len(turn) / 384), np.empty((256, 384), np.float32)

    def decode() -> list[float]:
        return [
            best_scores(network, hmms.spectral.score(x)[..., None], np.zeros((len(x), 1, 1)), [0]).item() / len(x)
            for x in frames
        ]

    def multiply() -> None:
        for _ in range(tiles):
            np.matmul(coefficients, powers, out=product)

    pairs = [
        (
            f"Ten strings through {len(network)} states",
            decode,
            "hmmlearn",
            lambda: [peer.decode(x)[0] / len(x) for x in frames],
        ),
        (
            f"Five minutes against {len(bank)} anchors",
            lambda: bank.score(turn).T,
            "scikit-learn",
            lambda: [a.score_samples(turn) for a in anchors],
        ),
    ]
    with threadpool_limits(1):
        for name, ours, peer_name, theirs in pairs:
            results: list[object] = []
            own, other = seconds(ours), seconds(lambda: results.append(theirs()), 1)  # noqa: B023
            row(name, own, peer_name, other, other / own, float(np.abs(np.subtract(ours(), results[0])).max()))
        row("The same", own, "the bare matrix product", bare := seconds(multiply), bare / own, "")


def pitch(_: Path) -> None:
    trackers = {**{method: pitch_tracker(method) for method in METHODS}, "Praat": Praat(), "SwiftF0": Swift()}
    row("Audio seconds per CPU second", *trackers, "paper / Praat", "robust / SwiftF0")
    samples = read_audio(meeting(2)[0])
    cpu_seconds = partial(seconds, clock=time.process_time)  # Praat starts threads of its own, whatever the limit
    with threadpool_limits(1):
        for name, clips in {"3 s clips": np.split(samples, 40), "2 minutes": [samples]}.items():
            calls = {m: partial(api.track_pitch, method=m) if m in METHODS else t.track for m, t in trackers.items()}
            speeds = [
                120 / cpu_seconds(lambda call=call, clips=clips: [call(x) for x in clips]) for call in calls.values()
            ]
            row(name, *map(round, speeds), speeds[0] / speeds[2], speeds[1] / speeds[3])


def commands(_: Path) -> None:
    attempt, out = FOLDER / phrases()[0], FOLDER / "out"
    row("Job", "Library (s)", "Command (s)", "Peak (GB)")
    row(
        "enroll robust, one alone",
        seconds(partial(api.enroll, FOLDER / "one.csv"), 2),
        *washa("enroll", FOLDER / "one.csv", "--out", FOLDER / "one.npz"),
    )
    for method in METHODS:
        voices, option = FOLDER / f"{method}.npz", ("--method", method)
        row(
            f"enroll {method}, ten with ten others",
            "",
            *washa("enroll", FOLDER / "ten.csv", "--background", FOLDER / "others.csv", "--out", voices, *option),
        )
        enrolled = api.load_voices(voices)
        once = seconds(partial(api.verify, enrolled, attempt, claim=enrolled.names[0]))
        rounds = [  # in turns, because a machine's speed drifts
            (washa("verify", voices, attempt, "--claim", enrolled.names[0]), process(sys.executable, "-c", BASELINE))
            for _ in range(9)
        ]
        verified, imported = np.median(rounds, axis=0)
        row(f"verify {method}, one phrase", once, *verified)
        row(f"`{BASELINE}`", "", *imported)
        for copies in (1, 10):
            row(
                f"verify {method}, {4500 * copies:,} trials",
                "",
                *washa("verify", voices, "--trials", trials(voices, copies), "--out", out / "scores.csv"),
            )
        for minutes in (0.5, 48):
            path, truth = meeting(minutes)
            own = seconds(partial(api.track_pitch, path, method=method), 2) if minutes < 1 else ""
            row(f"pitch {method}, {minutes} min", own, *washa("pitch", path, "--out", out, *option))
            count = {"speakers": len(truth.speakers) or 1} if method == "paper" else {}
            own = seconds(partial(api.index, path, method=method, **count), 2) if minutes < 1 else ""
            row(
                f"index {method}, {minutes} min",
                own,
                *washa("index", path, "--out", out, *option, *(f"--speakers={n}" for n in count.values())),
            )
    (FOLDER / "turns.rttm").write_text(format_rttm(truth, "48"))
    row(
        "index paper, 48 min, turns given",
        "",
        *washa("index", path, "--out", out, "--method=paper", "--speakers=8", "--turns", FOLDER / "turns.rttm"),
    )
    row(
        "anchors, ten speakers",
        seconds(partial(api.train_anchors, FOLDER / "ten.csv"), 1),
        *washa("anchors", FOLDER / "ten.csv", "--out", out / "bank.npz"),
    )


def against_senko(peers: Path) -> None:
    path, out = meeting(45)[0], FOLDER / "out"
    other = seconds(lambda: senko(peers, [path], FOLDER / "senko"), 1)
    row("45 minutes, whole process", "Seconds", "Peak (GB)", "Times senko's speed")
    row("senko", other, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6, 1)
    for name, models in pretrained(peers).items():
        options = [f"--{option}={model}" for option, model in models.items()]
        own, peak = washa("index", path, "--out", out, *options, repeats=1 if options else 2)
        row(name, own, peak, other / own)


def eight_hours(_: Path) -> None:
    row("Job", "48 minutes (s)", "8 hours (s)", "Ratio", "Peak (GB)")
    for job in ("index", "index --method=paper --speakers=8", "pitch"):
        (short, _), (long, peak) = (
            washa(*job.split(), meeting(minutes)[0], "--out", FOLDER / "out") for minutes in (48, 480)
        )
        row(job, short, long, long / short, peak)


def notebooks(_: Path) -> None:
    os.environ["WASHA_CACHE"] = str(FOLDER / "cache")
    row("Demo data", "Seconds", "Peak (GB)")
    row("all notebooks, cold cache", *washa("run", "--out", FOLDER / "cold"))
    for name, taken in json.loads((FOLDER / "cold" / "run.json").read_text())["seconds"].items():
        row(name, taken, "")
    row("03 again with another det_snr", *washa("run", "03", "--set", "det_snr=10", "--out", FOLDER / "again"))


main(
    {
        "kernels": kernels,
        "pitch": pitch,
        "commands": commands,
        "senko": against_senko,
        "eight-hours": eight_hours,
        "notebooks": notebooks,
    },
    __doc__,
)
