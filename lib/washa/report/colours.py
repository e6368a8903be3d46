"""One colour and one marker for each method, everywhere. The palette is Okabe and Ito's, safe for colour blindness."""

BLUE, VERMILION, GREEN, ORANGE, PURPLE, SKY, GREY, BLACK = PALETTE = (
    "#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#777777", "#000000",
)  # fmt: skip
MARKERS = "osD^vPXh"

LOOKS = {
    **dict.fromkeys(["SP-HMM", "Hough", "paper"], (BLUE, "o")),
    **dict.fromkeys(["S-HMM", "Cepstral peak"], (GREY, "s")),
    **dict.fromkeys(["Late fusion", "pYIN"], (ORANGE, "^")),
    "P-HMM": (PURPLE, "v"),
    "robust": (VERMILION, "D"),
    "1 round": (SKY, "<"),
    "2 rounds": (GREEN, ">"),
    "3 rounds": (ORANGE, "P"),
    "4 rounds": (PURPLE, "X"),
    "5 rounds": (BLACK, "h"),
}


def look(name: object, place: int = 0) -> tuple[str, str]:
    """Return a method's colour and marker; for anything else, those of its place in the legend."""
    return LOOKS.get(str(name), (PALETTE[place % len(PALETTE)], MARKERS[place % len(MARKERS)]))
