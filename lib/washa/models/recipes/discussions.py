"""Many discussions of every shape, for the merge rule to learn from."""

from dataclasses import dataclass, replace

import numpy as np
from numpy.random import Generator

from washa.core import rng_for
from washa.data.readers import Readers, demo_readers, open_readers
from washa.data.sources import Source
from washa.data.synthesizer import Speech
from washa.experiments.panels import Discussion, Format, Panel
from washa.experiments.raw_audio import development_sets
from washa.models.recipes.material import strangers
from washa.signal.frames import RATE
from washa.signal.noise import (
    add_noise,
    change_speed,
    coloured_noise,
    convolve,
    microphone_response,
    somewhere_else,
    telephone_response,
)
from washa.signal.sounds import tune


@dataclass(frozen=True)
class Lively:
    """An utterance in a slightly other voice: people who talk freely vary more than readers do."""

    source: Source
    speed: float
    effort: float  #: from 0 to 1; a raised voice is brighter
    echo: float  #: from the desk; it changes as the speaker moves
    delay: int  #: of the echo, in samples

    def render(self) -> Speech:
        samples = change_speed(self.source.render().samples, self.speed)
        samples += np.float32(self.echo) * np.roll(samples, self.delay)
        return Speech(samples - np.float32(0.9 * self.effort) * np.roll(samples, 1))


@dataclass(frozen=True)
class Elsewhere:
    """An utterance from a place of the speaker's own, as in a news report: a room, a street, a telephone."""

    source: Source
    place: int

    def render(self) -> Speech:
        rng, samples = rng_for("place", self.place), self.source.render().samples
        room, telephone, musical = rng.random(3) < (0.5, 0.3, 0.3)
        samples = somewhere_else(samples, rng) if room else convolve(samples, microphone_response(rng=rng))
        noise = tune(4 * RATE, rng) if musical else coloured_noise(4 * RATE, tilt=rng.uniform(0, 2), rng=rng)
        samples = add_noise(samples, rng.uniform(12, 35), rng=rng, noise=noise)
        return Speech(convolve(samples, telephone_response()) if telephone else samples)


def _pools() -> list[Readers]:
    """Return sets of speakers who are new to the stand-in network. The first five say enough for long panels."""
    readers, more = open_readers("librispeech-test-clean", "development"), strangers("librispeech-more")
    actors = strangers("crema-d")
    calm = {
        actor: tuple(take for take in takes if not any(mood in repr(take) for mood in ("_ANG_", "_FEA_")))
        for actor, takes in actors.sources.items()
    }
    return [
        readers.only(name for name in readers.speakers if name in readers.men),
        readers.only(name for name in readers.speakers if name not in readers.men),
        replace(more, speakers=more.speakers + readers.speakers, sources=more.sources | readers.sources),
        more,
        more,
        strangers("speechocean762"),
        replace(actors, sources=calm),
        strangers("common-voice"),
        demo_readers("rule", speakers=60, phrases=25),
    ]


def _format(rng: Generator, lengths_s: tuple[float, float]) -> Format:
    count = int(rng.choice([1, 1, 1, 2, 2, 2, 3, 3, 4, 5, 6, 8]))
    answer_s, total_s = np.exp(rng.uniform(np.log([2, lengths_s[0]]), np.log([20, lengths_s[1]])))
    return Format(
        "random",
        answer_s=answer_s,
        snr_db=rng.uniform(12, 40),
        rt60_s=rng.choice([0, rng.uniform(0.15, 0.5)]),
        chair_s=3 if count > 1 and rng.random() < 0.3 else None,
        opening_s=10,
        turns=max(count, round(total_s / answer_s)),
        speakers=(count, count),
        gap_s=(rng.uniform(-0.6, 0.2), rng.uniform(0.3, 1.2)),
        noise="music" if rng.random() < 0.1 else "white",
        telephone=rng.random() < 0.15,
        shared_channel=rng.random() < 0.5,
    )


def _panel(number: int, pool: Readers, lengths_s: tuple[float, float]) -> Panel:
    rng = rng_for("discussion", number)
    pool, lively = pool.only(rng.permutation(pool.speakers)[:8].tolist()), rng.choice([0, rng.random()])
    sources: dict[str, tuple[Source, ...]] = {}
    speed = rng.choice([0.94, 1.06])  # at which the speaker network has heard nobody

    def varied(source: Source) -> Lively:
        faster, effort, echo = lively * np.array([rng.normal(0, 0.015), rng.random(), rng.uniform(0, 0.6)])
        return Lively(source, speed + faster, effort, echo, int(rng.integers(2, 24)))

    for name, said in pool.sources.items():
        first = rng.integers(len(said))
        sources[name] = tuple(map(varied, said[first:] + said[:first]))
    return Panel(f"random {number}", _format(rng, lengths_s), replace(pool, sources=sources), 0)


def _scattered(panel: Panel) -> Panel:
    """Send most of a panel's speakers to places of their own."""
    rng, sources = rng_for("scattered", panel.name), dict(panel.readers.sources)
    for name, said in sources.items():
        if rng.random() < 0.6:
            place = int(rng.integers(1 << 30))
            sources[name] = tuple(Elsewhere(source, place) for source in said)
    form = replace(panel.format, snr_db=40, rt60_s=0, telephone=False, shared_channel=False)
    return replace(panel, format=form, readers=replace(panel.readers, sources=sources))


def _speeches(panel: Panel) -> Panel:
    """Let each speaker talk once or twice, at length. Otherwise only monologues would lack turn-taking."""
    rng = rng_for("speeches", panel.name)
    count = int(rng.choice([2, 2, 2, 3, 4]))
    turns, answer_s = count + int(rng.choice([0, 0, 1, 2])), rng.uniform(8, 45)
    form = replace(panel.format, speakers=(count, count), turns=turns, answer_s=answer_s, chair_s=None)
    return _scattered(replace(panel, format=form)) if rng.random() < 0.3 else replace(panel, format=form)


def _recital(number: int) -> Panel:
    """Let one or two synthesized voices say the same few words again and again, which tempts grouping by word."""
    panel = _panel(number, demo_readers(f"recital{number}-", speakers=2, phrases=25), (30, 90))
    count = 2 if number % 3 == 2 else 1
    return replace(panel, format=replace(panel.format, speakers=(count, count), chair_s=None, turns=30, rt60_s=0))


def _round_table(panel: Panel) -> Panel:
    """Let many people speak briefly."""
    rng = rng_for("crowd", panel.name)
    count = int(rng.integers(3, 9))
    turns, answer_s = int(count * rng.uniform(1.3, 4)), rng.uniform(3, 10)
    return replace(panel, format=replace(panel.format, speakers=(count, count), turns=turns, answer_s=answer_s))


def weighted_discussions() -> list[tuple[Discussion, float]]:
    """Return the development discussions and random panels of one to eight speakers, each with how much it counts."""
    pools = _pools()

    def panels(numbers: range, used: int, lengths_s: tuple[float, float]) -> list[Panel]:
        return [_panel(number, pools[number % used], lengths_s) for number in numbers]

    # Real talk is scarce, and a voice varies far more in it than in reading, so it counts most.
    return [
        *((discussion, 15 if kind == "AMI" else 2) for kind, part in development_sets().items() for discussion in part),
        *((panel, 1) for panel in panels(range(1200), len(pools), (20, 300))),
        *((panel, 2) for panel in panels(range(2000, 2200), 5, (400, 1500))),
        *((_scattered(panel), 1) for panel in panels(range(3000, 3400), 8, (20, 200))),
        *((_speeches(panel), 1) for panel in panels(range(4000, 4300), 8, (20, 200))),
        *((_recital(number), 0.5) for number in range(5000, 5180)),
        *((_round_table(panel), 1) for panel in panels(range(6000, 6240), 8, (20, 200))),
        *((panel, 0.5) for panel in panels(range(7000, 9000), 7, (20, 120))),
    ]
