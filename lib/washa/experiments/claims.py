"""The papers' claims, each declared once as a paired difference with a direction and a margin."""

from dataclasses import dataclass

from washa.experiments.quoted import LADDER, VERIFICATION_EER
from washa.metrics import Estimate

COLUMNS = ("id", "notebook", "claim", "data", "settings", "paper", "here", "low", "high", "verdict")
DEVELOPMENT, AFTER = "development", "after the fact"


@dataclass(frozen=True)
class Claim:
    """A claim holds if its difference, in percentage points, lies above ``margin`` (or below it)."""

    id: str
    notebook: str
    text: str
    settings: str
    paper: float | None
    margin: float = 0.0
    below: bool = False
    testable: bool = True

    def verdict(self, difference: Estimate | None, kind: str) -> str:
        """Judge by the whole 95% interval. Synthesized data decides nothing."""
        if kind == "demo":
            return "demo only"
        if difference is None or not self.testable:
            return "not testable"
        ends = [round(end, 9) for end in difference.interval]  # equal systems differ by rounding alone
        agrees = [end < self.margin if self.below else end > self.margin for end in ends]
        return "reproduced" if all(agrees) else "inconclusive" if any(agrees) else "not reproduced"

    def row(self, difference: Estimate | None, *, kind: str, data: str) -> dict[str, object]:
        """Return this claim's row of ``claims.csv``."""
        figures = (difference.value, *difference.interval) if difference else (None, None, None)
        rounded = [None if figure is None else round(figure, 2) + 0.0 for figure in (self.paper, *figures)]
        cells = self.id, self.notebook, self.text, data, self.settings, *rounded, self.verdict(difference, kind)
        return dict(zip(COLUMNS, cells, strict=True))


def _at_snr(snr: int) -> list[Claim]:
    eer = {system: row[snr] for system, row in VERIFICATION_EER.items()}
    spectral, one, two, best = eer["S-HMM"], eer["1 round"], eer["2 rounds"], eer["SP-HMM"]
    later = sum(eer[f"{rounds} rounds"] for rounds in (3, 4, 5)) / 3
    second = "Two rounds beat one" if snr > 5 else "Two rounds do not beat one"
    declared = [
        ("sp-beats-late", "02", "SP-HMM beats late fusion", "§2.5", AFTER, eer["Late fusion"] - best, 0, False),
        ("lda-beats-spectral", "03", "LDA weights beat S-HMM alone", "abstract", DEVELOPMENT, spectral - one, 0, False),
        ("second-round", "03", second, "§4.2", DEVELOPMENT, one - two, 0, snr == 5),
        ("later-rounds-worse", "03", "Rounds 3-5 are worse than two", "§4.2", DEVELOPMENT, later - two, 0, False),
        ("later-beat-spectral", "03", "Rounds 3-5 still beat S-HMM", "§4.2", DEVELOPMENT, spectral - later, 0, False),
        # The paper's own largest gap between the two is 0.43.
        (
            "close-to-best",
            "03",
            "Two rounds lose under 0.5 to the best weight",
            "table 3",
            AFTER,
            two - best,
            0.5,
            True,
        ),
    ]
    return [
        Claim(f"{name}-{snr}", notebook, f"{text} at {snr} dB (Asami, {section})", settings, paper, margin, below)
        for name, notebook, text, section, settings, paper, margin, below in declared
    ]


def _ladder() -> list[Claim]:
    gains = [after - before for before, after in zip(LADDER.values(), list(LADDER.values())[1:], strict=False)]
    steps = [
        ("silence-removed", "04", "Removing the anchors' silence helps (Akita, §3.1)"),
        ("recording-mean", "04", "One cepstral mean for the recording beats one a turn (Akita, §3.2)"),
        ("kl-transform", "04", "The KL transform helps (Akita, §3.3)"),
        ("chair-model", "05", "A model of the chair helps (Akita, §4)"),
    ]
    return [
        Claim(name + suffix, notebook, text, settings, gain)
        for (name, notebook, text), gain in zip(steps, gains, strict=True)
        for suffix, settings in (("", DEVELOPMENT), ("-after", AFTER))
    ]


_DECLARED = [
    Claim("hough-resists-noise", "01", "Hough F0 beats the cepstral peak at 0 dB (Asami, §2.1)", DEVELOPMENT, None),
    *(claim for snr in VERIFICATION_EER["S-HMM"] for claim in _at_snr(snr)),
    # Spliced strings have artificial boundaries: they illustrate the explanation without testing it.
    Claim(
        "better-alignment",
        "02",
        "SP-HMM gains by aligning digits better; ms (Asami, §2.5)",
        AFTER,
        None,
        testable=False,
    ),
    *_ladder(),
    Claim(
        "peak-at-90", "04", "90% of the variance loses under 3 to the best dimension (Akita, §3.3)", AFTER, 0, 3, True
    ),
    Claim(
        "threshold-holds",
        "06",
        "A development threshold for 1% false accepts gives under 2% (Asami, §5.1)",
        DEVELOPMENT,
        None,
        2,
        True,
    ),
    Claim("true-scores-help", "06", "Weights from true SP-HMM scores beat eq. 11 (Asami, §5.2)", DEVELOPMENT, None),
    Claim("real-vote-helps", "06", "AdaBoost's vote errs less than eq. 15 (Asami, §5.3)", DEVELOPMENT, None),
    Claim("f0-helps-elsewhere", "06", "F0 also helps in noise that is not white (Asami, §5.4)", DEVELOPMENT, None),
    Claim(
        "automatic-settings",
        "07",
        "Settings chosen by a second opinion lose under 3 to the best choice (Akita, §5)",
        AFTER,
        None,
        3,
        True,
    ),
]
CLAIMS = {claim.id: claim for claim in _DECLARED}
