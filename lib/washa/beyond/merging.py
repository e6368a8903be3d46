"""Counting the speakers: merge the two groups that are likeliest to be one person, until none are (notebook 07)."""

from collections.abc import Callable, Iterator

import numpy as np

from washa.beyond.grouping import Grouping, reassign, renumber
from washa.beyond.layers import Network
from washa.beyond.pieces import Pieces
from washa.core import Floats, Ints

Odds = Callable[[Ints], Floats]  #: from a labelling to the log odds, for each pair of groups, that they are one person


def judge(rule: Network, features: Floats) -> Floats:
    """Return the log odds that two groups are one person, from a network that has learnt to read `pair_features`."""
    return rule.forward(features.reshape(len(features), -1)).reshape(features.shape[1:])


def lenient(odds: Floats, seconds: Floats) -> Floats:
    """Favour merging, and the more so for a group with under half of an even share of the speech.

    In real talk, one stretch of a voice strays further than in the panels that the rule has learnt from. But few people
    index a monologue, so the last two groups are rather kept apart.
    """
    least = -0.5 if len(seconds) == 2 else 0.5
    return odds + np.log(seconds.mean() / 2 / np.minimum.outer(seconds, seconds)).clip(least, 1.5)


def merges(
    pieces: Pieces, labels: Ints, costs: Floats, grouping: Grouping, odds_of: Odds, *, down_to: int = 1
) -> Iterator[tuple[Ints, bool]]:
    """Merge the likeliest pair again and again. Yield each labelling, and whether the next merge is likely right."""
    while labels.max() + 1 > down_to:
        odds = odds_of(labels)
        np.fill_diagonal(odds, -np.inf)
        gone, kept = np.unravel_index(np.argmax(odds), odds.shape)
        yield labels, bool(odds[gone, kept] > 0)
        labels = reassign(pieces, renumber(np.where(labels == gone, kept, labels)), costs, grouping, at_least=down_to)
    yield labels, False


def merged(
    pieces: Pieces, labels: Ints, costs: Floats, grouping: Grouping, odds_of: Odds, speakers: int | None
) -> Ints:
    """Merge down to as many speakers as are given, or as seem to be there."""
    steps = merges(pieces, labels, costs, grouping, odds_of, down_to=speakers or 1)
    labels = next(found for found, likely in steps if (found.max() < speakers if speakers else not likely))
    return reassign(pieces, labels, costs, grouping, at_least=speakers or 1)
