"""Words as two syllables, each rising (U) or falling (D) in pitch (Asami et al., §2.2 and table 1; notebook 02)."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from washa.core import InputError

#: Table 1: each digit's two syllables, as phonemes.
JAPANESE = {
    "0": ("z e", "r o"),
    "1": ("i", "ch i"),
    "2": ("n i", "i"),
    "3": ("s a", "N"),
    "4": ("y o", "N"),
    "5": ("g o", "o"),
    "6": ("r o", "k u"),
    "7": ("n a", "n a"),
    "8": ("h a", "ch i"),
    "9": ("ky u", "u"),
}
ACCENTS = "UD"
PROSODIC_MIXTURES = 1 + 2 * len(ACCENTS)
STATES_PER_PHONEME = 3
SILENCE_STATES = 3  # the first spectral mixtures are `sil`'s, and `sp` shares the middle one


@dataclass(frozen=True)
class Lexicon:
    """A vocabulary. Word ``w`` is made of syllables ``2w`` and ``2w + 1``."""

    words: tuple[str, ...]
    syllables: tuple[str, ...]
    states: tuple[int, ...]  #: S-HMM states in each syllable

    @staticmethod
    def japanese() -> "Lexicon":
        """The digits of table 1: ``i+chi`` is /i/ before /chi/, and ``i-chi`` is /chi/ after /i/."""
        pairs = JAPANESE.values()
        names = tuple(sign.join(pair).replace(" ", "") for pair in pairs for sign in "+-")
        return Lexicon(tuple(JAPANESE), names, tuple(STATES_PER_PHONEME * len(s.split()) for p in pairs for s in p))

    @staticmethod
    def halves(words: Iterable[str], *, states: int) -> "Lexicon":
        """Any vocabulary, with the two halves of each word standing in for syllables."""
        known = tuple(sorted(set(words)))
        return Lexicon(known, tuple(word + sign for word in known for sign in "+-"), (states,) * (2 * len(known)))

    @property
    def units(self) -> list[str]:
        """The names of the SP-HMMs, as in table 1."""
        return [f"{syllable},{accent}" for syllable in self.syllables for accent in ACCENTS] + ["sil", "sp"]

    @property
    def n_spectral(self) -> int:
        """The number of spectral mixtures."""
        return SILENCE_STATES + sum(self.states)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    def number(self, word: str) -> int:
        """Return a word's place in the vocabulary."""
        if word not in self._numbers:
            raise InputError(f"the word {word!r} is not in the vocabulary ({' '.join(self.words)})")
        return self._numbers[word]

    def spectral(self, syllable: int) -> range:
        """Return a syllable's spectral mixtures, one a state. Its U and D units share them."""
        first = SILENCE_STATES + sum(self.states[:syllable])
        return range(first, first + self.states[syllable])


def prosodic_mixture(syllable: int, accent: int) -> int:
    """Return a unit's prosodic mixture: all first syllables that rise share one, and so on. Mixture 0 is for pauses."""
    return 1 + len(ACCENTS) * (syllable % 2) + accent
