"""Indexing with less and less given: whole methods on whole recordings (notebook 07)."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from washa.api.indexing import indexer
from washa.beyond.diarizer import Diarizer
from washa.beyond.given import Given
from washa.beyond.grouping import Grouping
from washa.beyond.paper_index import PaperIndexer
from washa.compute import cached, parallel_map
from washa.core import Floats, InputError, rng_for
from washa.data.readers import Readers, open_readers
from washa.experiments.ladder import anchor_bank, mean_accuracy
from washa.experiments.panels import HARDER, Discussion, Sets, assemble, load_discussions, real_talk
from washa.indexing.anchors import AnchorTraining
from washa.metrics import Estimate, correct_turns, diarization_error, resample
from washa.turns import Turns

PAPER = "paper: cut at pauses, count given"
#: The robust method's steps, added one at a time. All but the last are told the number of speakers.
STEPS = {
    "supervectors of 0.8 s pieces": Grouping(network=0, reassign=False),
    "+ speaker network": Grouping(reassign=False),
    "+ retraining every speaker": Grouping(),
}
ROBUST = "+ counting: robust"


class Indexed(NamedTuple):
    """What the methods made of one discussion."""

    truth: Turns
    found: dict[str, Turns]  #: from raw audio, by system
    given: Turns  #: the true turns, without backchannels
    labelled: Turns  #: those turns as the robust method labels them, told the number of speakers


def development_sets(panels: int = 6) -> Sets:
    """Return all that the robust method was developed on: plain and harder panels, and real meetings."""
    readers = open_readers("librispeech-test-clean", "development")
    harder = {form.name: assemble(readers, form, panels, label="dev") for form in HARDER}
    return load_discussions("open", panels=panels)[0] | harder | {"AMI": real_talk("ami-excerpts", "development")}


@cached
def index_discussion(discussion: Discussion, anchors: Readers) -> Indexed:
    """Run every system on one discussion."""
    samples, truth = discussion.load()
    robust, paper, given = indexer("robust"), indexer("paper"), truth.without_backchannels()
    assert isinstance(robust, Diarizer)
    assert isinstance(paper, PaperIndexer)
    paper, count = replace(paper, bank=anchor_bank(anchors, AnchorTraining())), len(truth.speakers)
    found = {PAPER: _paper_at_pauses(paper, samples, count)}
    analysis = robust.analyse([samples], Given())[0]
    for name, (grouping, speakers) in (
        {n: (g, count) for n, g in STEPS.items()} | {ROBUST: (Grouping(), None)}
    ).items():
        found[name] = Turns.of([])
        if analysis:
            found[name] = replace(robust, grouping=grouping).label(
                analysis, speakers and min(speakers, len(analysis.turns)), list
            )
    return Indexed(truth, found, given, robust.index(lambda: [samples], Given(len(given.speakers), lambda _: given))[0])


def _paper_at_pauses(paper: PaperIndexer, samples: Floats, speakers: int) -> Turns:
    """A short clip can have fewer stretches between pauses than speakers, and is then asked for fewer."""
    try:
        return paper.index(lambda: [samples], Given(speakers))[0]
    except InputError:
        return _paper_at_pauses(paper, samples, speakers - 1)


def index_sets(sets: Sets, anchors: Readers) -> dict[str, list[Indexed]]:
    """Run every system on every discussion."""
    anchor_bank(anchors, AnchorTraining())
    results = iter(
        parallel_map(index_discussion, [(d, anchors) for part in sets.values() for d in part], what="indexing")
    )
    return {kind: [next(results) for _ in part] for kind, part in sets.items()}


def pooled_der(pairs: list[tuple[Turns, Turns]]) -> Estimate:
    """Return the DER in percent over all the speech of some (truth, found) pairs, with the recordings resampled."""
    seconds = resample(len(pairs), rng_for("recordings")) @ np.array([diarization_error(*pair) for pair in pairs])
    return Estimate(100 * seconds[:, :3].sum(axis=1) / seconds[:, 3])


def der_table(indexed: dict[str, list[Indexed]]) -> dict[tuple[str, str], Estimate]:
    """Return the DER of each system on each kind of discussion."""
    systems = next(iter(indexed.values()))[0].found
    return {
        (system, kind): pooled_der([(one.truth, one.found[system]) for one in part])
        for system in systems
        for kind, part in indexed.items()
    }


def given_accuracy(part: list[Indexed]) -> Estimate:
    """Return the robust method's accuracy on the paper's task: turns and count given."""
    correct = [correct_turns(one.given.speaker, one.labelled.speaker) for one in part]
    return mean_accuracy(correct, [one.given.speaker for one in part])


def error_kinds(indexed: dict[str, list[Indexed]], system: str = ROBUST) -> pd.DataFrame:
    """Split a system's DER into its three kinds, and say how often it counts the speakers right."""
    rows = {}
    for kind, part in indexed.items():
        *errors, speech = np.sum([diarization_error(one.truth, one.found[system]) for one in part], axis=0)
        surplus = np.array([len(one.found[system].speakers) - len(one.truth.speakers) for one in part])
        rows[kind] = [
            *(100 * np.array(errors) / speech),
            (surplus < 0).sum(),
            (surplus == 0).sum(),
            (surplus > 0).sum(),
        ]
    columns = ["missed (%)", "false alarm (%)", "confused (%)", "too few speakers", "right count", "too many"]
    return pd.DataFrame.from_dict(rows, orient="index", columns=columns)
