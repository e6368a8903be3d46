"""Grammars compiled into networks of HMM states (Asami et al., §2.2 and eqs 5-6; notebook 02)."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from washa.core import Floats, Ints
from washa.verification.lexicon import Lexicon

PAUSE = -1  # the "syllable" of `sil` and `sp`


class State(NamedTuple):
    """One HMM state: the mixtures it is tied to, and its chance of lasting another frame."""

    spectral: int
    prosodic: int
    stay: float


class Units(NamedTuple):
    """A set of HMMs, each a left-to-right chain of states."""

    sil: Sequence[State]
    sp: Sequence[State]
    syllable: Callable[[int], Sequence[Sequence[State]]]  #: a syllable's alternatives: U and D, or just one


@dataclass(frozen=True)
class Grammar:
    """What may be said: one word from each slot in turn, and with ``repeat`` the slots again and again."""

    slots: tuple[tuple[int, ...], ...]
    repeat: bool = False

    @staticmethod
    def any_words(lexicon: Lexicon, length: int | None = None) -> "Grammar":
        """All strings of ``length`` words (four in the paper), or of any length."""
        return Grammar((tuple(range(len(lexicon.words))),) * (length or 1), repeat=length is None)

    @staticmethod
    def exactly(lexicon: Lexicon, words: Sequence[str]) -> "Grammar":
        """One known transcript."""
        return Grammar(tuple((lexicon.number(word),) for word in words))


@dataclass(frozen=True)
class Network:
    """States and the ways between them. A path starts in the first state and ends in the last.

    Each state is entered from one node: another state, or a junction that gathers the ends of several units. Nodes
    are numbered states first, then junctions. That keeps the work per frame linear in the size of the vocabulary.
    """

    spectral: Ints  #: each state's spectral mixture
    prosodic: Ints  #: each state's prosodic mixture
    stay: Floats
    syllable: Ints  #: the syllable a state is part of, or PAUSE
    slot: Ints  #: the grammar slot a state is part of, or PAUSE
    source: Ints  #: the node each state is entered from
    members: Ints  #: junction j gathers the states members[offsets[j]:offsets[j + 1]]
    offsets: Ints

    def __len__(self) -> int:
        return len(self.stay)

    def predecessors(self, state: int) -> Ints:
        """Return the other states from which ``state`` can be entered."""
        junction = self.source[state] - len(self)
        if junction < 0:
            return self.source[state : state + 1]
        return self.members[self.offsets[junction] : self.offsets[junction + 1]]

    def transitions(self) -> Floats:
        """Return the dense transition matrix. Branches cost nothing, as in eq. 5, so rows may sum to more than 1."""
        matrix = np.diag(self.stay)
        for state in range(len(self)):
            before = self.predecessors(state)
            matrix[before, state] = 1 - self.stay[before]
        return matrix


def compile_network(units: Units, grammar: Grammar) -> Network:
    """Lay out ``sil word [sp] word ... sil`` with every alternative that the grammar and the units allow."""
    rows: list[tuple[int, int, float, int, int, int]] = []
    junctions: list[list[int]] = []

    def junction(ends: list[int]) -> int:
        junctions.append(ends)
        return -len(junctions)  # renumbered once the states are counted

    def chain(states: Sequence[State], source: int, syllable: int = PAUSE, slot: int = PAUSE) -> int:
        for state in states:
            rows.append((*state, syllable, slot, source))
            source = len(rows) - 1
        return source

    first_entries = entries = [chain(units.sil, junction([]))]
    for slot, words in enumerate(grammar.slots):
        start, ends = junction(entries), []
        for word in words:
            middle = junction([chain(unit, start, 2 * word, slot) for unit in units.syllable(2 * word)])
            ends += [chain(unit, middle, 2 * word + 1, slot) for unit in units.syllable(2 * word + 1)]
        finish, more = junction(ends), grammar.repeat or slot + 1 < len(grammar.slots)
        entries = [*ends, chain(units.sp, finish)] if more else ends
    if grammar.repeat:
        first_entries += entries
    chain(units.sil, finish)

    spectral, prosodic, stay, syllable, slots, source = map(np.array, zip(*rows, strict=True))
    source = np.where(source < 0, len(rows) - 1 - source, source)
    members = np.array([state for ends in junctions for state in ends])
    return Network(spectral, prosodic, stay, syllable, slots, source, members, np.cumsum([0, *map(len, junctions)]))
