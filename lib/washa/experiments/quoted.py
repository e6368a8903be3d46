"""The papers' own figures, on their own corpora. They are quoted beside ours and never mixed with them."""

#: Asami et al., tables 2 and 3: EER in percent by SNR in dB. Late fusion and SP-HMM have their best weight.
VERIFICATION_EER = {
    system: dict(zip((30, 20, 15, 10, 5), row, strict=True))
    for system, row in {
        "S-HMM": (0.88, 4.91, 14.67, 27.10, 37.48),
        "Late fusion": (0.67, 3.46, 9.62, 17.91, 25.62),
        "SP-HMM": (0.65, 3.36, 9.02, 16.28, 24.32),
        "1 round": (0.74, 3.54, 9.04, 16.29, 23.79),
        "2 rounds": (0.67, 3.38, 8.89, 16.27, 23.89),
        "3 rounds": (0.75, 3.41, 8.90, 16.31, 23.94),
        "4 rounds": (0.77, 3.49, 9.06, 16.73, 24.04),
        "5 rounds": (0.77, 3.48, 9.98, 16.63, 24.01),
    }.items()
}

#: Akita et al., §3.1-§4: accuracy in percent as each step is added.
LADDER = {
    "Anchors with silence, mean per turn": 46.5,
    "Silence removed": 48.8,
    "Mean over the recording": 55.1,
    "KL transform": 67.7,
    "Chair model": 88.2,
}
ALWAYS_THE_CHAIR = 47.2  #: 60 of 127 turns
WITHOUT_THE_CHAIR = 86.6  #: the other turns, with the chair's removed by an oracle

#: Akita et al., table 3: turns by speaker (rows; the chair first) and cluster.
CONFUSION = (
    (32, 7, 3, 1, 1, 2, 11, 3),
    (0, 5, 0, 0, 0, 0, 0, 0),
    (0, 0, 16, 1, 0, 0, 0, 1),
    (0, 0, 0, 6, 0, 0, 0, 0),
    (0, 0, 0, 0, 8, 0, 0, 0),
    (1, 2, 1, 0, 7, 0, 0, 0),
    (0, 0, 0, 0, 0, 0, 5, 0),
    (0, 0, 0, 0, 0, 0, 0, 14),
)
