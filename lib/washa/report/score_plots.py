"""Pictures of verification scores (notebooks 02, 03 and 06)."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from washa.core import Bools, Floats
from washa.metrics import det_curve, equal_error_rate
from washa.report.colours import BLACK, BLUE, GREY, VERMILION, look
from washa.report.plots import Plot, canvas
from washa.verification.weights import Round, combine


def score_histograms(scores: Floats, is_target: Bools, *, title: str) -> Plot:
    """The two kinds of trial, and the two error rates that cross at the EER."""
    figure, (counts, rates) = canvas(title, 1, 2, size=(9, 3.4), sharex=True)
    edges = np.linspace(np.percentile(scores, 0.2), np.percentile(scores, 99.9), 50)
    rejected = np.searchsorted(np.sort(scores[is_target]), edges, "right") / is_target.sum()
    accepted = 1 - np.searchsorted(np.sort(scores[~is_target]), edges, "right") / (~is_target).sum()
    counts.hist(scores[~is_target], list(edges), density=True, color=VERMILION, alpha=0.6, label="impostors")
    counts.hist(scores[is_target], list(edges), density=True, color=BLUE, alpha=0.6, label="true speakers")
    counts.set(xlabel="Score", ylabel="Density")
    rates.plot(edges, 100 * accepted, color=VERMILION, label="impostors accepted")
    rates.plot(edges, 100 * rejected, color=BLUE, linestyle="--", label="true speakers rejected")
    rates.axhline(eer := 100 * equal_error_rate(scores, is_target), color=BLACK, linestyle=":", label=f"EER {eer:.2f}%")
    rates.set(xlabel="Threshold θ", ylabel="Errors (%)")
    counts.legend(frameon=False)
    rates.legend(loc="upper center", fontsize=9)
    return Plot(figure, pd.DataFrame({"threshold": edges, "false_accept": accepted, "false_reject": rejected}))


def score_plane(pairs: Floats, is_target: Bools, history: Sequence[Round]) -> Plot:
    """Trials as points, sized by their weight in the last round, with each round's line."""
    last = history[-1]
    so_far = f"ε = {last.error:.3f}, c = {last.vote:.2f}; so far λp = {combine(list(history)).prosodic:.2f}"
    title = f"What does round {len(history)} look at?  {so_far}"
    figure, (axis,) = canvas(title, size=(8.5, 4.8))
    sizes = np.minimum(200, last.trial_weights * len(pairs) * (4 + 400 / len(pairs)))
    for chosen, colour, marker, name in (
        (~is_target, VERMILION, "x", "impostors"),
        (is_target, BLUE, "o", "true speakers"),
    ):
        axis.scatter(
            pairs[chosen, 0],
            pairs[chosen, 1],
            s=sizes[chosen],
            color=colour,
            marker=marker,
            alpha=0.45,
            linewidths=0.8,
            label=name,
        )
    limits = axis.get_xlim(), axis.get_ylim()
    for number, (line, *_) in enumerate(history, start=1):
        foot, along = -line[2] * line[:2] / (line[:2] @ line[:2]), np.array([-line[1], line[0]])
        style = (
            {"color": BLACK}
            if number == len(history)
            else {"color": GREY, "linestyle": (0, (number, 2)), "linewidth": 1}
        )
        axis.axline(tuple(foot), tuple(foot + along), label=f"round {number}", **style)
    axis.set(xlim=limits[0], ylim=limits[1], xlabel="Spectral score $q_s$", ylabel="Prosodic score $q_p$")
    figure.legend(loc="outside right center", frameon=False)
    return Plot(
        figure, pd.DataFrame([(*r.line, r.error, r.vote) for r in history], columns=["λs", "λp", "minus θ", "ε", "c"])
    )


def det_curves(systems: Mapping[str, Floats], is_target: Bools, *, title: str) -> Plot:
    """False rejections against false acceptances, on probit axes."""
    figure, (axis,) = canvas(title, size=(7.5, 5.2))
    ticks, parts = np.array([0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 40]), []
    for place, (name, scores) in enumerate(systems.items()):
        false_accept, false_reject = det_curve(scores, is_target)
        eer, (colour, marker) = equal_error_rate(scores, is_target), look(name, place)
        label = f"{name}: EER {100 * eer:.2f}%" if eer else f"{name}: no errors, so no curve"
        axis.plot(
            *ndtri(np.clip([false_accept, false_reject], 1e-6, 1 - 1e-6)),
            color=colour,
            marker=marker,
            markevery=0.15,
            markersize=4,
            label=label,
        )
        parts.append(
            pd.DataFrame({"system": name, "false_accept": false_accept, "false_reject": false_reject}).iloc[
                :: 1 + len(false_accept) // 300
            ]
        )
    edges, labels = ndtri(np.array([0.0005, 0.5])), [f"{tick:g}" for tick in ticks]
    axis.plot(edges, edges, color="0.8", linewidth=0.8, zorder=0)
    axis.set(xlim=edges, ylim=edges, xlabel="False acceptances (%)", ylabel="False rejections (%)", aspect="equal")
    axis.set(xticks=ndtri(ticks / 100), yticks=ndtri(ticks / 100), xticklabels=labels, yticklabels=labels)
    axis.grid(alpha=0.25)
    figure.legend(loc="outside right center", frameon=False, fontsize=9)
    return Plot(figure, pd.concat(parts))
