"""What a notebook shows and saves: figures with their numbers, tables, claims, sounds, sliders and self-checks."""

import html
import io
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from IPython.display import HTML, Audio, Image, Markdown, display
from matplotlib.figure import Figure

from washa.compute import stop_workers
from washa.core import Floats
from washa.data.files import write_bytes
from washa.data.manifest import manifest
from washa.data.tables import as_text
from washa.experiments.claims import CLAIMS, COLUMNS
from washa.metrics import Estimate
from washa.report.plots import Plot
from washa.signal.frames import RATE

SYNTHESIZED = "synthesized speech, which supports no claim"


class Report:
    """One notebook's outputs. With an ``out`` folder they are also saved there."""

    def __init__(self, notebook: str, out: str, *, kind: str, data: Mapping[str, str]) -> None:
        """``kind`` is demo, open or own; ``data`` gives the name and digest of each corpus in use."""
        self.notebook, self.out, self.kind = notebook, Path(out) if out else None, kind
        self.data = SYNTHESIZED if kind == "demo" else ", ".join(data)
        self._claims: dict[str, dict[str, object]] = {}
        self._write("numbers", "data.json", json.dumps(dict(data), indent=2))
        credits = dict.fromkeys(manifest()[name]["citation"] for name in data if name in manifest())
        credit = f"<br>With thanks to: {html.escape('; '.join(credits))}." if credits else ""
        display(HTML(f"<p><b>Data:</b> {html.escape(self.data)}.{credit}</p>"))

    def _path(self, folder: str, name: str) -> Path | None:
        return self.out / folder / f"{self.notebook}_{name}" if self.out else None

    def _write(self, folder: str, name: str, content: str | bytes) -> None:
        if path := self._path(folder, name):
            write_bytes(path, content.encode() if isinstance(content, str) else content)

    def _stamped(self, plot: Plot, data: str | None) -> Image:
        plot.figure.supxlabel(
            f"Data: {data or self.data}", x=0.995, ha="right", fontsize=8, color="0.4", parse_math=False
        )
        return Image(_render(plot.figure, "png"), alt=plot.figure.get_suptitle())

    def figure(self, name: str, plot: Plot, *, data: str | None = None) -> None:
        """Show a figure with the name of its data, and save it as PNG and PDF with its numbers as CSV."""
        self._show(name, plot, data)

    def _show(self, name: str, plot: Plot, data: str | None, *, handle: bool = False) -> Any:
        image = self._stamped(plot, data)
        if self.out:
            self._write("figures", f"{name}.png", image.data)
            plot.figure.set_layout_engine(None)  # the PNG's layout serves the PDF too
            self._write("figures", f"{name}.pdf", _render(plot.figure, "pdf"))
            self._write("numbers", f"{name}.csv", _csv(plot.numbers, index=False))
        return display(image, display_id=handle or None)

    def slider(
        self,
        name: str,
        draw: Callable[[Any], Plot],
        label: str,
        options: Sequence[Any],
        *,
        start: Any = None,
        data: str | None = None,
    ) -> None:
        """Show ``draw(start)`` as a plain figure, which stays without a kernel, and a slider to redraw it."""
        import ipywidgets

        start = start if start in options else options[len(options) // 2]
        widget = ipywidgets.SelectionSlider(
            options=[(f"{option:g}", option) for option in options], value=start, description=label,
            continuous_update=False, style={"description_width": "initial"}, layout={"width": "30em"},
        )  # fmt: skip
        display(widget)
        shown = self._show(name, draw(start), data, handle=True)
        widget.observe(lambda change: shown.update(self._stamped(draw(change.new), data)), "value")
        for option in (options[0], options[-1]):  # an error inside a widget would not stop a batch run, so try the ends
            draw(option)

    def table(self, name: str, table: pd.DataFrame, caption: str, *, decimals: int = 2) -> None:
        """Show a table, and save it as CSV and LaTeX."""
        self._write("tables", f"{name}.csv", _csv(table, index=True))

        def styled(escape: str) -> Any:
            style = table.rename_axis(index=None, columns=None).style.set_uuid(name)
            style = style.format(precision=decimals, na_rep="", escape=escape)
            return style.format_index(escape=escape, axis=0).format_index(escape=escape, axis=1)

        self._write("tables", f"{name}.tex", styled("latex").to_latex(hrules=True))
        display(HTML(f"<p><b>{html.escape(caption)}</b></p>{styled('html').to_html()}"))

    def claims(self, differences: Mapping[str, Estimate | None], *, data: str | None = None) -> None:
        """Judge claims by their differences, and show the verdicts. An SNR that the paper lacks has no claim."""
        source = "synthesized" if self.kind == "demo" else data or self.data
        rows = {
            i: claim.row(differences[i], kind=self.kind, data=source) for i, claim in CLAIMS.items() if i in differences
        }
        self._claims |= rows
        self._write("numbers", "claims.csv", _csv(pd.DataFrame(self._claims.values(), columns=COLUMNS), index=False))
        show_claims(pd.DataFrame(rows.values(), columns=COLUMNS))

    def export(self, name: str, arrays: Mapping[str, Any]) -> None:
        """Save arrays for `washa.published`."""
        buffer = io.BytesIO()
        np.savez_compressed(buffer, allow_pickle=False, **arrays)
        self._write("results", f"{name}.npz", buffer.getvalue())

    def finish(self) -> None:
        """End the worker processes and, after a demo, say how to run on real speech."""
        stop_workers()
        if self.kind == "demo":
            say(f"This was {SYNTHESIZED}. For real speech: `washa run --data open`")


def _render(figure: Figure, kind: str) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(
        buffer, format=kind, dpi=100, metadata={"Software": None} if kind == "png" else {"CreationDate": None}
    )
    return buffer.getvalue()


def _csv(table: pd.DataFrame, *, index: bool) -> str:
    safe = table.map(as_text).rename(index=as_text, columns=as_text)
    return safe.to_csv(index=index, float_format="%.6g", lineterminator="\n")


def show_claims(claims: pd.DataFrame) -> None:
    """Show claims with their verdicts in colour."""
    shades = {"reproduced": "#009E7344", "not reproduced": "#D55E0044", "inconclusive": "#E69F0033"}
    style = claims[["claim", "settings", "paper", "here", "low", "high", "verdict"]].style.set_uuid("claims").hide()
    style = style.format(precision=2, na_rep="", escape="html").set_properties(subset="claim", **{"text-align": "left"})
    display(HTML(style.map(lambda v: f"background: {shades.get(v, 'none')}", subset="verdict").to_html()))


def say(text: str) -> None:
    """Show a sentence whose numbers are computed."""
    display(Markdown(text))


def listen(sounds: Mapping[str, Floats]) -> None:
    """Show players side by side. The notebook stores their sound, so give them only synthesized ones."""
    players = [
        f'<div>{html.escape(name)}<br><audio controls src="{Audio(samples, rate=RATE).src_attr()}"></audio></div>'
        for name, samples in sounds.items()
    ]
    display(HTML(f'<div data-synthesized style="display: flex; flex-wrap: wrap; gap: 1em">{"".join(players)}</div>'))


def check(answer: Any, expected: Any, *, tolerance: float = 1e-3) -> None:
    """Check an exercise. An answer of None is not yet an attempt; a wrong one raises."""
    if answer is None:
        print("Not answered yet: replace None with your code.")
    elif np.shape(answer) != np.shape(expected):
        raise AssertionError(f"Not yet: the answer should have shape {np.shape(expected)}, not {np.shape(answer)}.")
    elif not np.allclose(answer, expected, rtol=0, atol=tolerance):
        raise AssertionError(
            f"Not yet: the answer is off by {np.max(np.abs(np.subtract(answer, expected, dtype=float))):.3g}."
        )
    else:
        print("Correct.")
