"""Pictures of F0 and of the Hough transform (notebooks 01, 02 and 08)."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from washa.core import Floats
from washa.report.colours import BLACK, BLUE, VERMILION, look
from washa.report.plots import Plot, canvas
from washa.signal.frames import FRAMES_PER_S, HOP, POWER_FLOOR, RATE, power_spectrum
from washa.signal.hough import WIDTH, Hough, PitchTrack


def spectrogram(axis: Axes, samples: Floats, *, top_hz: int, width: int = 640) -> None:
    """Draw a spectrogram in grey."""
    level = 10 * np.log10(power_spectrum(samples, width=width, n_fft=2048, bins=2048 * top_hz // RATE) + POWER_FLOOR)
    extent = (0, len(samples) / RATE, 0, top_hz)
    axis.imshow(
        level.T,
        origin="lower",
        aspect="auto",
        extent=extent,
        cmap="Greys",
        vmin=level.max() - 50,
        vmax=level.max() + 10,
    )
    axis.set(xlabel="Time (s)", ylabel="Frequency (Hz)")


def cepstrum_steps(samples: Floats, frame: int, tracker: Hough) -> Plot:
    """One frame as a waveform, a spectrum and a cepstrum."""
    figure, (wave, spectrum, cepstrum) = canvas("Where does the pitch show in one frame?", 1, 3, size=(10, 3.2))
    wave.plot(np.arange(WIDTH) * 1000 / RATE, samples[frame * HOP - WIDTH // 2 :][:WIDTH], color=BLUE)
    wave.set(title="Waveform: it repeats", xlabel="Time (ms)", ylabel="Amplitude")
    power = power_spectrum(samples, width=WIDTH, n_fft=2048, bins=384)[frame]
    spectrum.plot(np.arange(384) * RATE / 2048, 10 * np.log10(power + POWER_FLOOR), color=BLUE)
    spectrum.set(title="Log spectrum: evenly spaced ripples", xlabel="Frequency (Hz)", ylabel="Level (dB)")
    quefrency_ms, values = tracker.periods * 1000 / RATE, tracker.cepstra(samples)[frame]
    peak = np.argmax(values)
    cepstrum.plot(quefrency_ms, values, color=BLUE)
    cepstrum.annotate(
        f"  {quefrency_ms[peak]:.1f} ms = {1000 / quefrency_ms[peak]:.0f} Hz",
        (quefrency_ms[peak], values[peak]),
        va="top",
    )
    cepstrum.set(title="Cepstrum: one peak", xlabel="Quefrency (ms)", ylabel="Cepstral value")
    return Plot(figure, pd.DataFrame({"quefrency_ms": quefrency_ms, "cepstrum": values}))


def hough_steps(samples: Floats, frame: int, tracker: Hough, *, true_hz: float) -> Plot:
    """The image around one frame with its winning line, and the accumulator."""
    figure, (left, right) = canvas(
        "Which line through the image collects the most votes?", 1, 2, size=(10, 4), sharey=True
    )
    cepstra, half, period_ms = tracker.cepstra(samples), tracker.window // 2, tracker.periods * 1000 / RATE
    steps, votes, slopes_ms = (
        np.arange(-half, half + 1),
        tracker.accumulator(cepstra, frame),
        tracker.slopes * 1000 / RATE,
    )
    image = cepstra[np.clip(frame + steps, 0, len(cepstra) - 1)]
    row, column = np.unravel_index(np.argmax(votes), votes.shape)
    left.pcolormesh(steps, period_ms, image.T, cmap="Greys", vmin=0)
    left.plot(steps, period_ms[image.argmax(axis=1)], "x", color=VERMILION, markersize=8, label="each frame's own peak")
    left.plot(steps, period_ms[column] + slopes_ms[row] * steps, color=BLUE, label="winning line")
    left.set(title=f"The {tracker.window}-frame image", xlabel="Frames from the centre", ylabel="Quefrency (ms)")
    right.pcolormesh(slopes_ms, period_ms, votes.T, cmap="Greys", vmin=0)
    right.plot(
        slopes_ms[row], period_ms[column], "o", color=BLUE, markerfacecolor="none", markersize=14, label="most votes"
    )
    right.set(
        title=f"The accumulator: {1000 / period_ms[column]:.0f} Hz wins, and the truth is {true_hz:.0f} Hz",
        xlabel="Slope (ms per frame)",
    )
    figure.legend(loc="outside right center", frameon=False)
    return Plot(
        figure, pd.DataFrame(votes.T, columns=[f"slope {s:g}" for s in tracker.slopes]).assign(quefrency_ms=period_ms)
    )


def tracks(samples: Floats, found: Mapping[str, PitchTrack], *, title: str, true_hz: Floats | None = None) -> Plot:
    """Tracks over a spectrogram: where the truth is voiced, or without it where they are."""
    figure, (axis,) = canvas(title, size=(9, 3.6))
    spectrogram(axis, samples, top_hz=500)
    time_s = np.arange(-(-len(samples) // HOP)) / FRAMES_PER_S
    numbers = pd.DataFrame({"time_s": time_s})
    if true_hz is not None:
        numbers["truth"] = np.where(true_hz > 0, true_hz, np.nan)
        axis.plot(time_s, numbers.truth, color=BLACK, linewidth=1, label="truth", zorder=3)
    for place, (name, track) in enumerate(found.items()):
        numbers[name] = np.where(track.voiced if true_hz is None else true_hz > 0, track.f0_hz[: len(time_s)], np.nan)
        colour, marker = look(name, place)
        axis.plot(
            time_s,
            numbers[name],
            marker,
            color=VERMILION if name == "Cepstral peak" else colour,
            markersize=3.5,
            label=name,
        )
    figure.legend(loc="outside right center", frameon=False)
    return Plot(figure, numbers)


def accent_pattern(track: PitchTrack, syllables: Sequence[tuple[str, slice]]) -> Plot:
    """Figure 1 of Asami et al.: a string's F0, with the unit of each syllable."""
    figure, (axis,) = canvas("How does F0 move through a string of digits? (after figure 1)", size=(9, 3.2))
    f0_hz = np.where(track.voiced, track.f0_hz, np.nan)
    axis.plot(track.time_s, f0_hz, ".", color=BLACK, markersize=4)
    for unit, span in syllables:
        start_s, end_s = span.start / FRAMES_PER_S, span.stop / FRAMES_PER_S
        axis.axvspan(start_s, end_s, facecolor=VERMILION if unit.endswith("U") else BLUE, edgecolor="white", alpha=0.2)
        axis.text(
            (start_s + end_s) / 2,
            1.01,
            unit,
            transform=axis.get_xaxis_transform(),
            ha="center",
            fontsize=8,
            rotation=30,
            parse_math=False,
        )
    axis.set(xlabel="Time (s)", ylabel="F0 (Hz)", ylim=np.nanpercentile(f0_hz, [3, 97]) * [0.85, 1.15])
    return Plot(figure, pd.DataFrame({"time_s": track.time_s, "f0_hz": f0_hz}))
