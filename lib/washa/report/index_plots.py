"""Pictures of speaker vectors, the chair and timelines (notebooks 04, 05, 07 and 08)."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from washa.core import Bools, Floats, Ints
from washa.metrics import best_pairs, confusion
from washa.report.colours import BLACK, GREY, look
from washa.report.plots import Plot, Results, canvas, draw_lines, log_axis, tidy
from washa.turns import Turns


def letters(speakers: Sequence[str]) -> list[str]:
    """Rename speakers A, B, ... in order of appearance, as the paper does. A is the chair."""
    order = {name: place for place, name in enumerate(dict.fromkeys(speakers))}
    return [chr(ord("A") + order[name] % 26) * (1 + order[name] // 26) for name in speakers]


def anchor_profiles(vectors: Floats, speakers: Sequence[str]) -> Plot:
    """Figure 2 of Akita et al.: each participant's mean score, on the anchors that anyone matches best."""
    means = pd.DataFrame(vectors).groupby(letters(speakers)).mean()
    favourites = list(dict.fromkeys(anchor for _, row in means.iterrows() for anchor in row.nlargest(3).index))
    figure, (axis,) = canvas("Do different people match different anchors? (after figure 2)", size=(9, 3.8))
    for place, (name, row) in enumerate(means[favourites].iterrows()):
        colour, marker = look(None, place)
        axis.plot(row.to_numpy(), marker=marker, color=colour, linewidth=0.7, label=name)
    axis.set_xticks(range(len(favourites)), [str(anchor + 1) for anchor in favourites], fontsize=8)
    axis.set(xlabel="Anchor number (each participant's best three)", ylabel="Mean identification score")
    figure.legend(loc="outside right center", frameon=False, title="Participant")
    return Plot(figure, means[favourites].rename_axis("participant").reset_index())


def cluster_map(points: Floats, speakers: Sequence[str], clusters: Ints, *, title: str) -> Plot:
    """Turns on two axes, coloured by speaker and by cluster."""
    figure, axes = canvas(title, 1, 2, size=(9, 3.8), sharex=True, sharey=True)
    points, names = np.pad(points, ((0, 0), (0, 1)))[:, :2], np.array(letters(speakers))
    by_cluster = matched_clusters(names, clusters)
    for axis, labels, name in zip(
        axes, (names, by_cluster), ("True speakers", "Clusters, named by best match"), strict=True
    ):
        for place, letter in enumerate(np.unique(names)):
            colour, marker = look(None, place)
            axis.plot(*points[labels == letter].T, marker, color=colour, markersize=5, alpha=0.8, label=letter)
        axis.set(title=name, xlabel="First axis")
    axes[0].set_ylabel("Second axis")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return Plot(figure, pd.DataFrame({"x": points[:, 0], "y": points[:, 1], "speaker": names, "cluster": by_cluster}))


def matched_clusters(speakers: Sequence[str] | np.ndarray, clusters: Ints) -> np.ndarray:
    """Name each turn's cluster after the speaker that it is mapped to."""
    counts, _, columns = confusion(list(speakers), clusters)
    names = np.full(counts.shape[1], "?", object)
    rows, paired = best_pairs(counts)
    names[paired] = np.unique(speakers)[rows]
    return names[columns]


def confusion_table(speakers: Sequence[str], clusters: Ints) -> pd.DataFrame:
    """Count turns by speaker and cluster, with each speaker's cluster on the diagonal."""
    names = letters(speakers)
    return pd.crosstab(pd.Series(names, name="Speaker"), pd.Series(matched_clusters(names, clusters), name="Cluster"))


def dimension_sweep(accuracies: Mapping[str, Results], variances: Mapping[str, Floats]) -> Plot:
    """Figure 4 of Akita et al., once for each way of scoring."""
    figure, axes = canvas(
        "How many KL dimensions are best? (after figure 4)", 1, len(accuracies), size=(11, 3.9), sharey=True
    )
    for axis, (name, results) in zip(axes, accuracies.items(), strict=True):
        draw_lines(axis, results)
        dimensions = sorted({d for _, d in results})
        shown = variances[name][: dimensions[-1]]
        axis.plot(np.arange(len(shown)) + 1, 100 * shown, "--", color=BLACK, label="variance kept")
        axis.axhline(90, color=GREY, linewidth=0.6)
        log_axis(axis, [1, *dimensions[::2]])
        axis.set(xlabel="KL dimensions", ylim=(0, 102))
        axis.set_title(name, fontsize=10)
    axes[0].set_ylabel("Accuracy, or variance (%)")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return Plot(
        figure,
        pd.concat([tidy(results, "set", "dimensions").assign(score=name) for name, results in accuracies.items()]),
    )


def threshold_curves(curves: Mapping[str, pd.DataFrame]) -> Plot:
    """Figures 6-8 of Akita et al.: a panel for each discussion, from tables indexed by threshold."""
    figure, axes = canvas(
        "What does the chair's threshold trade? (after figures 6-8)", 1, len(curves), size=(11, 3.8), sharey=True
    )
    for axis, (name, table) in zip(axes, curves.items(), strict=True):
        for place, column in enumerate(table):
            colour, marker = look(None, place)
            axis.plot(
                table[column], color=colour, marker=marker, markersize=4, linestyle="--" if place else "-", label=column
            )
        axis.set(xlabel="Threshold (nats per frame)")
        axis.set_title(name, fontsize=10, parse_math=False)
        axis.grid(alpha=0.25)
    axes[0].set_ylabel("Turns (%)")
    figure.legend(*axes[0].get_legend_handles_labels(), loc="outside right center", frameon=False)
    return Plot(figure, pd.concat(curves, names=["discussion", "threshold"]).reset_index())


def timelines(rows: Mapping[str, Turns], *, title: str, until_s: float = np.inf) -> Plot:
    """Sets of turns above each other, a lane for each speaker. Lanes are matched to those of the first set."""
    figure, axes = canvas(
        title, len(rows), size=(10, 1.2 + sum(0.4 + 0.16 * len(t.speakers) for t in rows.values())), sharex=True
    )
    first = next(iter(rows.values()))
    for axis, (name, turns) in zip(axes, rows.items(), strict=True):
        lanes = _lanes(first, turns)
        for speaker, lane in lanes.items():
            own = [(start, end - start) for start, end, who in turns if who == speaker]
            axis.broken_barh(own, (lane - 0.42, 0.84), color=look(None, lane)[0], linewidth=0)
        count = max([*lanes.values(), len(first.speakers) - 1, 0]) + 1
        axis.set(ylim=(count - 0.5, -0.5), yticks=range(count), yticklabels=letters([str(n) for n in range(count)]))
        axis.tick_params(axis="y", labelsize=7)
        axis.set_title(name, loc="left", fontsize=10, parse_math=False)
    axes[-1].set(xlabel="Time (s)", xlim=(0, min(until_s, max([*first.end_s, 1]))))
    listed = [(name, *turn) for name, turns in rows.items() for turn in turns]
    return Plot(figure, pd.DataFrame(listed, columns=["row", "start_s", "end_s", "speaker"]))


def _lanes(reference: Turns, turns: Turns) -> dict[str, int]:
    def membership(of: Turns) -> Bools:
        return np.array(of.speaker, str)[:, None] == np.array(of.speakers, str)

    shared = np.minimum.outer(turns.end_s, reference.end_s) - np.maximum.outer(turns.start_s, reference.start_s)
    paired = dict(zip(*best_pairs(membership(turns).T @ shared.clip(0) @ membership(reference)), strict=True))
    spare = iter(range(len(reference.speakers), len(reference.speakers) + len(turns.speakers)))
    return {speaker: int(paired[n]) if n in paired else next(spare) for n, speaker in enumerate(turns.speakers)}
