"""Synthesized files to try the commands on, for readers who have no recordings at hand (notebook 08)."""

from pathlib import Path
from typing import NamedTuple

from washa.core import rng_for
from washa.data.audio import write_audio
from washa.data.digits import demo_corpus
from washa.data.sources import Source, Synthesized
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


def write_examples(folder: Path) -> Examples:
    """Write phrases with their tables, one attempt to be verified, and a discussion."""
    corpus = demo_corpus(0)
    speakers = sum(corpus.groups.values(), ())

    def write(name: str, source: Source) -> str:
        write_audio(folder / f"{name}.wav", add_noise(source.render().samples, 35, rng=rng_for(name)))
        return f"{name}.wav"

    for table, people in (("enrolment", speakers[:2]), ("background", speakers[2:12])):
        rows = [(write(u.name, u.source), u.speaker, "".join(u.words)) for u in corpus.select("train", people)]
        write_table(folder / f"{table}.csv", ["path", "speaker", "text"], rows)
    first = corpus.utterances[0]
    assert isinstance(first.source, Synthesized)
    attempt = write("attempt", Synthesized(first.source.voice, "4071", "attempt"))
    write_audio(folder / "meeting.flac", load_discussions("demo")[1]["studio"][0].load()[0])
    tables = folder / "enrolment.csv", folder / "background.csv"
    return Examples(*tables, folder / attempt, first.speaker, "4071", folder / "meeting.flac")
