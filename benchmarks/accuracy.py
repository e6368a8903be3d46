"""``make compare``: washa's accuracy beside its peers', on the same evaluation files."""

import tempfile
from pathlib import Path

import numpy as np
from common import Praat, Swift, main, pretrained, row, senko

import washa as api
from washa.api.pitch import pitch_tracker
from washa.beyond.conditions import Phrase
from washa.beyond.layers import Network
from washa.beyond.robust_enrolment import Robust, enrol_robust, gather
from washa.beyond.voiceprints import unit
from washa.core import rng_for
from washa.data.audio import write_audio
from washa.data.digits import an4_digits, load_digits
from washa.data.fetch import locate
from washa.data.manifest import split
from washa.data.noises import KINDS, noisy
from washa.data.pretrained import open_embedding
from washa.data.sources import Spliced
from washa.experiments.panels import load_discussions, real_talk
from washa.experiments.pitch import error_counts, load_pitch_corpus
from washa.experiments.raw_audio import pooled_der
from washa.experiments.robust_trials import Situation, robust_scores
from washa.experiments.rotations import Experiment, trials_of
from washa.metrics import equal_error_rate
from washa.models import packaged
from washa.verification.settings import PRESETS


def pitch(_: Path) -> None:
    """Gross error in percent."""
    corpus = load_pitch_corpus("open")
    trackers = {
        "paper": pitch_tracker("paper"),
        "robust": pitch_tracker("robust"),
        "Praat": Praat(),
        "SwiftF0": Swift(),
    }
    row("Noise", *trackers)
    for noise, snr_db in [("white", 30), *((kind, 0) for kind in ("white", *KINDS["open"]))]:
        totals = [error_counts(corpus, tracker, noise, snr_db, 0).sum(axis=0) for tracker in trackers.values()]
        row(f"{noise} {snr_db} dB", *(100 * total[0] / total[1] for total in totals))


def verification(peers: Path) -> None:
    """EER in percent on groups B and C. CAM++ is slow, so both systems get the same part of each speaker's strings."""
    embed, white = (
        open_embedding(str(peers / "campplus.onnx")),
        [Situation("white", snr) for snr in (30, 20, 15, 10, 5)],
    )
    harder = [
        *(Situation(kind, 10) for kind in KINDS["open"]),
        Situation("white", 30, True),
        Situation("white", 10, True),
    ]
    row("Corpus", "Noise", "Strings", "robust", "CAM++")
    for corpus, situations in ((load_digits("open"), white + harder), (an4_digits(), white[::3])):
        experiment = Experiment(corpus, PRESETS["paper"])
        ours = robust_scores(experiment, situations, ["robust"], "BC")
        enrolled = {
            speaker: unit(
                unit(np.array([embed(experiment.samples(u, 30)) for u in corpus.select("train", (speaker,))])).sum(
                    axis=0
                )
            )
            for group in "BC"
            for speaker in corpus.groups[group]
        }
        for situation in situations:
            eers, step = [], 1 if corpus.name == "an4" else 2 if situation in white else 4
            for rotation, scores in ours["robust", situation].items():
                speakers = corpus.groups[rotation.test]
                heard = [
                    situation.applied(experiment).samples(u, situation.snr_db)
                    for u in corpus.select("test", speakers)[::step]
                ]
                cosines = (
                    unit(np.array([embed(samples) for samples in heard])) @ np.array([enrolled[s] for s in speakers]).T
                )
                own, truth = (
                    x.reshape(-1, len(speakers))[::step].ravel()
                    for x in (scores, trials_of(corpus, rotation.test).is_target)
                )
                eers.append([equal_error_rate(own, truth), equal_error_rate(cosines.ravel(), truth)])
            row(corpus.name, situation, 2 * len(heard), *map(float, 100 * np.mean(eers, axis=0)))


def other_words(_: Path) -> None:
    """Errors in percent at the default threshold, on development speakers with other words and varied microphones."""
    folder, people = locate("speech-commands"), split("speech-commands", "development")
    words, rng = ["down", "go", "left", "no", "off", "on", "right", "stop", "up", "yes"], rng_for("other words")

    def phrases(speaker: str, takes: slice, count: int) -> list[Phrase]:
        clips = [clip for word in words for clip in sorted((folder / speaker).glob(f"{word}_*"))[takes]]
        order = np.concatenate([rng.permutation(len(clips)) for _ in range(count)])[: 4 * count].reshape(-1, 4)
        strings = [Spliced(tuple(clips[n] for n in string), (15, 4, 4, 4, 15)) for string in order]
        said = [tuple(clip.stem.split("_")[0] for clip in string.tokens) for string in strings]
        return [Phrase(speaker, speaker, w, s.render().samples) for w, s in zip(said, strings, strict=True)]

    enrolled, others = ([p for s in half for p in phrases(s, slice(3), 8)] for half in (people[:11], people[11:]))
    network = packaged(Network, "speaker")
    matcher = enrol_robust(gather(enrolled, others, Robust(), network), Robust())
    attempts = [phrase for speaker in people[:11] for phrase in phrases(speaker, slice(3, None), 12)]
    is_target = np.equal.outer([phrase.speaker for phrase in attempts], people[:11])
    row("Noise", "False accepts", "False rejects")
    for kind, snr_db in [("white", 30), *((kind, 10) for kind in ("white", *KINDS["open"]))]:
        heard = (noisy(phrase.samples, kind, snr_db, rng, part="development") for phrase in attempts)
        accepted = np.array([matcher.match(samples, range(11))[0] > 0 for samples in heard])
        row(f"{kind} {snr_db} dB", 100 * accepted[~is_target].mean(), 100 - 100 * accepted[is_target].mean())


def indexing(peers: Path) -> None:
    """DER in percent, with nothing given."""
    sets = load_discussions("open")[1] | {"broadcast, call": real_talk("conversations", "evaluation")}
    ways, scored = pretrained(peers), {}
    row("Set", *ways, "senko")
    for kind, discussions in reversed(sets.items()):
        with tempfile.TemporaryDirectory() as folder:
            files, truths = [Path(folder, f"{number}.wav") for number in range(len(discussions))], []
            for file, discussion in zip(files, discussions, strict=True):
                samples, truth = discussion.load()
                write_audio(file, samples)
                truths.append(truth)
            found = [[api.index(file, **models) for file in files] for models in ways.values()]
            scored[kind] = [list(zip(truths, turns, strict=True)) for turns in [*found, senko(peers, files)]]
            row(kind, *(pooled_der(pairs).value for pairs in scored[kind]))
    row(
        "all real talk",
        *(pooled_der(a + b).value for a, b in zip(scored["AMI"], scored["broadcast, call"], strict=True)),
    )


main({"pitch": pitch, "verification": verification, "other-words": other_words, "indexing": indexing}, __doc__)
