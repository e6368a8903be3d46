"""What the benchmarks share: the peers, and the table that they print."""

import argparse
import json
import subprocess
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import parselmouth
from swift_f0 import SwiftF0

from washa.core import Floats
from washa.data.files import cache_folder
from washa.signal.hough import PitchTrack
from washa.turns import Turns

HERE = Path(__file__).parent
SEGMENTATION = "hf:onnx-community/pyannote-segmentation-3.0/onnx/model.onnx"


def row(*cells: object) -> None:
    """Print a row of a Markdown table."""
    print("|", " | ".join(f"{cell:.3g}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def main(parts: dict[str, Callable[[Path], None]], description: str | None) -> None:
    """Run the parts that the command line names, or all of them."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--peers", type=Path, default=Path(".venv-peers"), help="the environment with senko")
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}")
    options = parser.parse_args()
    for name in options.parts or parts:
        print(f"\n## {name}\n", flush=True)
        parts[name](options.peers)


def _on_our_grid(samples: Floats, time_s: Floats, f0_hz: Floats, voiced: Floats) -> PitchTrack:
    grid = np.arange(-(-len(samples) // 160)) / 100
    found = np.interp(grid, time_s[f0_hz > 0], f0_hz[f0_hz > 0]) if f0_hz.any() else 0 * grid
    return PitchTrack(found, 0 * grid, np.interp(grid, time_s, voiced) > 0.5)


class Praat:
    """Praat's autocorrelation method, with its voicing decision switched off."""

    def track(self, samples: Floats) -> PitchTrack:
        pitch = parselmouth.Sound(samples.astype(float), 16000).to_pitch_ac(
            time_step=0.01, pitch_floor=60, pitch_ceiling=400, voicing_threshold=0, silence_threshold=0
        )
        return _on_our_grid(samples, pitch.xs(), pitch.selected_array["frequency"], pitch.selected_array["strength"])


class Swift:
    """SwiftF0 on one thread."""

    def __init__(self) -> None:
        self.model = SwiftF0(threads=1)

    def track(self, samples: Floats) -> PitchTrack:
        found = self.model.detect(samples, 16000, 60, 400)
        return _on_our_grid(samples, found.timestamps, found.pitch_hz, found.confidence)


def pretrained(peers: Path) -> dict[str, dict[str, Any]]:
    """Return the ways to run the robust method of indexing, each with its models."""
    embedding, segmentation = {"embedding": peers / "campplus.onnx"}, {"segmentation": SEGMENTATION}
    return {"robust": {}, "--segmentation": segmentation, "--embedding": embedding, "both": embedding | segmentation}


def senko(peers: Path, files: list[Path], store: Path | None = None) -> list[Turns]:
    """Diarize WAV files with senko. Results already in ``store`` are not computed again."""
    command = [peers / "bin" / "python", HERE / "run_senko.py", store or cache_folder() / "senko", *files]
    stored = subprocess.run(command, check=True, capture_output=True, text=True).stdout.splitlines()
    return [Turns.of(map(tuple, json.loads(Path(name).read_text()))) for name in stored if name.endswith(".json")]
