"""Synthesized files to try the commands on, for readers who have no recordings at hand (notebook 08)."""

from pathlib import Path
from typing import NamedTuple

from washa.core import rng_for
from washa.data.audio import write_audio
from washa.data.digits import demo_corpus
from washa.data.tables import write_table
from washa.experiments.panels import load_discussions
from washa.signal.noise import add_noise


class Examples(NamedTuple):
    """Where the files are, and what is true of them."""

    enrolment: Path
    background: Path
    attempt: Path
    claim: str  #: who speaks in the attempt
    prompt: str  #: what they say
    meeting: Path


def write_examples(folder: Path, *, enrolled: int = 2, others: int = 6) -> Examples:
    """Write phrases with their tables, one attempt to be verified, and a discussion."""
    corpus = demo_corpus(0)
    speakers = sum(corpus.groups.values(), ())

    def write(speaker: str, role: str) -> list[tuple[str, str, str]]:
        rows = []
        for utterance in corpus.select(role, (speaker,)):
            samples = add_noise(utterance.source.render().samples, 35, rng=rng_for(utterance.name))
            write_audio(folder / f"{utterance.name}.wav", samples)
            rows.append((f"{utterance.name}.wav", speaker, "".join(utterance.words)))
        return rows

    for name, people in (("enrolment", speakers[:enrolled]), ("background", speakers[enrolled : enrolled + others])):
        write_table(
            folder / f"{name}.csv", ["path", "speaker", "text"], [row for s in people for row in write(s, "train")]
        )
    attempt, claim, prompt = write(speakers[0], "test")[0]
    write_audio(folder / "meeting.flac", load_discussions("demo")[1]["studio"][0].load()[0])
    return Examples(
        folder / "enrolment.csv", folder / "background.csv", folder / attempt, claim, prompt, folder / "meeting.flac"
    )
