"""Small pictures that introduce MFCC, GMMs and HMMs, and the papers' diagrams (notebooks 02 and 04)."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from washa.core import Floats, Ints
from washa.mixtures import GMM
from washa.report.colours import BLACK, BLUE, GREEN, GREY, ORANGE, PALETTE, PURPLE, VERMILION
from washa.report.plots import Plot, canvas
from washa.signal.frames import RATE
from washa.signal.mfcc import N_CEPSTRA, mel_energies, spectral_features, subtract_mean


def mfcc_steps(samples: Floats) -> Plot:
    """From samples to mel energies to cepstra."""
    figure, (wave, mel, cepstra) = canvas("What are MFCC?", 3, size=(8, 5), sharex=True)
    duration_s, features = len(samples) / RATE, subtract_mean(spectral_features(samples))[:, :N_CEPSTRA]
    wave.plot(np.arange(len(samples)) / RATE, samples, color=BLUE, linewidth=0.4)
    mel.imshow(
        np.log(mel_energies(samples)).T, origin="lower", aspect="auto", cmap="Greys", extent=(0, duration_s, 0.5, 24.5)
    )
    scaled = features / features.std(axis=0)
    cepstra.imshow(
        scaled.T, origin="lower", aspect="auto", cmap="RdBu", extent=(0, duration_s, 0.5, 12.5), vmin=-3, vmax=3
    )
    wave.set(ylabel="Amplitude")
    mel.set(ylabel="Mel band")
    cepstra.set(ylabel="MFCC number", xlabel="Time (s)")
    return Plot(figure, pd.DataFrame(features, columns=[f"c{n + 1}" for n in range(N_CEPSTRA)]))


def mixture(points: Floats, gmm: GMM) -> Plot:
    """A two-dimensional mixture over the frames that it was trained on."""
    figure, (axis,) = canvas("What does a GMM learn?", size=(6, 4))
    axis.plot(*points.T, ".", color=GREY, markersize=2, alpha=0.6)
    circle = np.exp(2j * np.pi * np.linspace(0, 1, 60))
    for weight, mean, variance, colour in zip(gmm.weights[0], gmm.means[0], gmm.variances[0], PALETTE, strict=False):
        axis.plot(
            *(mean + 2 * np.sqrt(variance) * np.column_stack([circle.real, circle.imag])).T,
            color=colour,
            label=f"weight {weight:.2f}",
        )
    axis.set(xlabel="MFCC 1", ylabel="MFCC 2")
    figure.legend(loc="outside right center", frameon=False)
    return Plot(figure, pd.DataFrame(points, columns=["c1", "c2"]))


def trellis(densities: Floats, path: Ints) -> Plot:
    """How well each state of a transcript fits each frame, and the best path."""
    figure, (axis,) = canvas("How does an HMM line its states up with the frames?", size=(8, 3.8))
    fit = densities - densities.max(axis=1, keepdims=True)
    image = axis.imshow(fit.T, origin="lower", aspect="auto", cmap="Greys", vmin=np.median(fit))
    axis.step(np.arange(len(path)), path, color=VERMILION, where="mid", label="best path")
    axis.set(xlabel="Frame (10 ms each)", ylabel="State, in the order of the transcript")
    axis.legend(loc="upper left")
    figure.colorbar(image, label="Log density, against the frame's best")
    return Plot(figure, pd.DataFrame({"frame": np.arange(len(path)), "state": path}))


def _flow(axis: Axes, boxes: Sequence[tuple[str, float, float, str]], arrows: Sequence[tuple[int, int]]) -> None:
    drawn = [
        axis.text(
            x,
            y,
            text,
            ha="center",
            va="center",
            fontsize=9,
            bbox={"boxstyle": "round,pad=0.5", "fc": f"{colour}33", "ec": colour},
        )
        for text, x, y, colour in boxes
    ]
    for start, end in arrows:
        ends = {"patchA": drawn[start].get_bbox_patch(), "patchB": drawn[end].get_bbox_patch()}
        axis.annotate("", boxes[end][1:3], boxes[start][1:3], arrowprops={"arrowstyle": "->", "color": BLACK, **ends})
    axis.axis("off")


def two_fusions() -> Plot:
    """Figure 2 of Asami et al."""
    figure, (inside, late) = canvas("Where do the two streams meet? (after figure 2)", 2, size=(8, 4))
    streams = [("spectrum $O_s$", 0.09, 0.75, GREY), ("pitch $O_p$", 0.09, 0.25, PURPLE)]
    decision = ("above $\\theta$?", 0.92, 0.5, GREEN)
    joint = ("SP-HMM: one search, on\n$\\lambda_s \\log b(O_s) + \\lambda_p \\log b(O_p)$", 0.45, 0.5, BLUE)
    _flow(inside, [*streams, joint, ("$q_{sp}$", 0.74, 0.5, BLUE), decision], [(0, 2), (1, 2), (2, 3), (3, 4)])
    apart = [("S-HMM: $q_s$", 0.38, 0.75, GREY), ("P-HMM: $q_p$", 0.38, 0.25, PURPLE)]
    total = ("$\\omega_s q_s + \\omega_p q_p$", 0.68, 0.5, ORANGE)
    _flow(late, [*streams, *apart, total, decision], [(0, 2), (1, 3), (2, 4), (3, 4), (4, 5)])
    inside.set_title("(a) Inside the HMM", loc="left", fontsize=10)
    late.set_title("(b) Late fusion", loc="left", fontsize=10)
    return Plot(figure, pd.DataFrame({"way": ["SP-HMM", "Late fusion"], "searches": [1, 2]}))


def data_split(groups: dict[str, tuple[str, ...]], rotation: tuple[str, str, str]) -> Plot:
    """Figure 3 of Asami et al., for one rotation of background, development and test groups."""
    figure, (axis,) = canvas("Which speech is used for what, in one rotation? (after figure 3)", size=(8, 2.8))
    uses = [
        ("Speaker-independent models", "not used", GREY),
        ("Their own models", "Trials for the stream weights", ORANGE),
        ("Their own models", "True-speaker and impostor trials", BLUE),
    ]
    for row, (training, testing, colour) in enumerate(uses):
        for column, text in enumerate((training, testing)):
            axis.barh(row, 0.98, 0.9, column, color=colour, alpha=0.05 if text == "not used" else 0.25)
            axis.text(column + 0.49, row, text, ha="center", va="center")
    axis.set_yticks(range(3), [f"Group {group}: {len(groups[group])} speakers" for group in rotation])
    axis.set(
        xticks=[0.5, 1.5],
        xticklabels=["Training phrases, at 30 dB", "Test phrases, at the SNR under test"],
        ylim=(2.5, -0.5),
    )
    axis.spines[:].set_visible(False)
    return Plot(
        figure,
        pd.DataFrame(
            [(g, *use[:2]) for g, use in zip(rotation, uses, strict=True)], columns=["group", "training", "test"]
        ),
    )
