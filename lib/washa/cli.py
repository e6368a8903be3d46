"""The command line. Each command imports what it needs, so that the quick ones start quickly."""

import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

REJECTED, BAD_INPUT, FAILED = 1, 2, 3
PATH = click.Path(path_type=Path, readable=False)

method_option = click.option(
    "--method", type=click.Choice(["robust", "paper"]), default="robust", show_default=True,
    help="washa's best method, or the paper's.",
)  # fmt: skip
force_option = click.option("--force", is_flag=True, help="Replace an existing file.")


def _exported(variable: str) -> Callable[[click.Context, click.Parameter, Any], None]:
    """Pass an option on through the environment, which reaches notebooks' kernels too."""
    return lambda _, __, value: None if value is None else os.environ.update({variable: str(value)})


def compute_options(command: Callable[..., Any]) -> Callable[..., Any]:
    for name, variable, kind, metavar, text in [
        ("--scheduler", "WASHA_SCHEDULER", str, "ADDRESS", "Send the work to a Dask cluster."),
        ("--jobs", "WASHA_JOBS", click.IntRange(1), "N", "Worker processes.  [default: one a core, up to 8]"),
    ]:
        command = click.option(
            name, type=kind, metavar=metavar, help=text, expose_value=False, callback=_exported(variable)
        )(command)
    return command


def example(*lines: str) -> str:
    return "\b\nExample:\n" + "\n".join(f"  {line}" for line in lines)


def finish(errors: Sequence[Exception], status: int = BAD_INPUT) -> None:
    for error in errors:
        click.echo(f"washa: {' '.join(str(error).splitlines())}", err=True)
    sys.exit(status if errors else 0)


@click.group(context_settings={"help_option_names": ["-h", "--help"]}, epilog=example("washa run --data demo"))
@click.version_option(package_name="washa")
def washa() -> None:
    """A companion to two papers on speaker verification and speaker indexing.

    Exit status: 0 done or accepted; 1 rejected or no speech; 2 bad input; 3 any other failure.
    """


@washa.command(
    epilog=example("washa run 02 03 --data open --set snrs=30,10", "washa run --sweep sweep.yaml --out runs/sweep")
)
@click.argument("notebooks", nargs=-1)
@click.option("--data", type=click.Choice(["demo", "open"]), help="Synthesized or real speech.  [default: demo]")
@click.option("--set", "settings", multiple=True, metavar="NAME=VALUE", help="Set a parameter wherever it is declared.")
@click.option("--sweep", type=PATH, metavar="FILE.yaml", help="Run a grid of parameters, and gather sweep.csv.")
@click.option("--out", type=PATH, metavar="DIR", help="The output folder.  [default: a new one under runs/]")
@compute_options
def run(
    notebooks: tuple[str, ...], data: str | None, settings: tuple[str, ...], sweep: Path | None, out: Path | None
) -> None:
    """Run notebooks, given by number, name or path; by default all of them."""
    from washa import runner, sweeps
    from washa.parameters import read_settings

    values = read_settings([*settings, *([f"data={data}"] if data else [])])
    outcome = (
        sweeps.run_sweep(sweep, notebooks, values, out) if sweep else runner.run(notebooks, values, out, say=click.echo)
    )
    click.echo(outcome.summary)
    finish(outcome.failures, BAD_INPUT if outcome.bad_input else FAILED)


@washa.command(epilog=example("washa lab my-notebooks"), context_settings={"ignore_unknown_options": True})
@click.argument("arguments", nargs=-1, metavar="[DIR] [JUPYTER OPTIONS]")
def lab(arguments: tuple[str, ...]) -> None:
    """Open copies of the notebooks in JupyterLab. A copy that exists is never overwritten."""
    from washa.lab import open_lab

    named = bool(arguments) and not arguments[0].startswith("-")
    open_lab(Path(arguments[0] if named else "washa-notebooks"), arguments[named:])


@washa.command(epilog=example("washa fetch arabic-digits arctic-pitch"))
@click.argument("corpora", nargs=-1)
def fetch(corpora: tuple[str, ...]) -> None:
    """Download open corpora; by default all that the notebooks use."""
    from washa.data.fetch import locate, notebook_corpora
    from washa.data.manifest import entry

    for name in [name for name in corpora if entry(name)] or notebook_corpora():
        click.echo(f"{name}\t{locate(name)}")


@washa.command(epilog=example("washa pitch *.wav --out pitch"))
@click.argument("audio", nargs=-1, required=True, type=PATH)
@click.option("--out", type=PATH, required=True, metavar="DIR", help="The folder for <stem>.csv.")
@method_option
@compute_options
def pitch(audio: tuple[Path, ...], out: Path, method: str) -> None:
    """Track F0, and write time_s,f0_hz,voiced every 10 ms."""
    from washa.api.pitch import write_pitch

    finish(write_pitch(audio, out, method=method))


@washa.command(epilog=example("washa enroll family.csv --background neighbours.csv --out family.npz"))
@click.argument("table", type=PATH)
@click.option("--out", type=PATH, required=True, metavar="VOICES.npz", help="The voices file. It is personal data.")
@click.option("--background", type=PATH, metavar="TABLE", help="Other people saying the same words.")
@click.option("--noise", type=PATH, metavar="FILE", help="The noise where the voices will be used.  [default: white]")
@click.option("--snr", "snr_db", type=float, metavar="DB", help="The SNR where the voices will be used.")
@click.option("--false-accept", type=float, default=0.01, show_default=True, metavar="RATE", help="Among strangers.")
@method_option
@force_option
def enroll(table: Path, out: Path, force: bool, **options: Any) -> None:
    """Enrol the speakers of a table of path,speaker,text."""
    from washa.api import verification
    from washa.api.common import check_new, save

    check_new(out, force=force)
    voices = verification.enroll(table, **options)
    save(voices, out, force=force)
    click.echo(f"Enrolled {len(voices.names)} speaker{'s' * (len(voices.names) > 1)} in {out}")


@washa.command(
    epilog=example(
        "washa verify family.npz door.wav --claim aiko --prompt 4071",
        "washa verify family.npz --trials trials.csv --out scores.csv",
    )
)
@click.argument("voices", type=PATH)
@click.argument("audio", type=PATH, required=False)
@click.option("--claim", metavar="NAME", help="Who the speaker claims to be.")
@click.option("--prompt", metavar="WORDS", help="The words that the speaker was asked to say.")
@click.option("--trials", type=PATH, metavar="TABLE", help="A table of path,claim[,prompt], instead of AUDIO.")
@click.option("--out", type=PATH, metavar="SCORES.csv", help="Where the trials' scores go.")
@compute_options
def verify(
    voices: Path, audio: Path | None, claim: str | None, prompt: str | None, trials: Path | None, out: Path | None
) -> None:
    """Accept or reject a claimed identity. Replayed and cloned voices are not detected."""
    from washa.api import verification

    if trials and out and not audio and claim is None and prompt is None:
        finish(verification.write_scores(voices, trials, out))
    if not audio or claim is None or trials or out:
        raise click.UsageError("give either AUDIO with --claim (and --prompt), or --trials with --out")
    decision, score = verification.verify(voices, audio, claim=claim, prompt=prompt)
    click.echo(f"{decision}\t{'' if score is None else f'{score:.4f}'}")
    sys.exit(0 if decision == "accept" else REJECTED)


@washa.command(
    epilog=example(
        "washa index meeting.m4a --out index", "washa index debate.mp3 --out index --method paper --speakers 5"
    )
)
@click.argument("audio", nargs=-1, required=True, type=PATH)
@click.option("--out", type=PATH, required=True, metavar="DIR", help="The folder for <stem>.rttm and <stem>.html.")
@click.option("--speakers", type=int, metavar="N", help="How many people speak. The paper's method needs it.")
@click.option("--turns", type=PATH, metavar="FILE", help="Fixed boundaries: RTTM, CSV or Audacity labels.")
@click.option(
    "--chair", metavar="START-END", help="paper: seconds in which the chair speaks.  [default: the first turn]"
)
@click.option("--anchors", type=PATH, metavar="BANK.npz", help="paper: a bank from `washa anchors`.")
@click.option("--embedding", metavar="MODEL", help="robust: an ONNX speaker model, as a file or hf:OWNER/NAME/FILE.")
@click.option("--segmentation", metavar="MODEL", help="robust: an ONNX model of speech and overlap, named likewise.")
@click.option(
    "--format", "formats", multiple=True,
    type=click.Choice(["rttm", "csv", "audacity", "textgrid"], case_sensitive=False),
    help="Also write this format; may be repeated.",
)  # fmt: skip
@click.option("--embed-audio", is_flag=True, help="Put the recording inside the page, to make one file to send.")
@method_option
@compute_options
def index(audio: tuple[Path, ...], out: Path, chair: str | None, **options: Any) -> None:
    """Find who spoke when."""
    from washa.api.indexing import index_files
    from washa.data.turn_files import parse_stretch

    finish(index_files(audio, out, chair_s=None if chair is None else parse_stretch(chair), **options))


@washa.command(epilog=example("washa anchors speakers.csv --out bank.npz"))
@click.argument("table", type=PATH)
@click.option("--out", type=PATH, required=True, metavar="BANK.npz", help="The bank, for `washa index --anchors`.")
@force_option
def anchors(table: Path, out: Path, force: bool) -> None:
    """Train an anchor bank from a table of path,speaker."""
    from washa.api.common import check_new, save
    from washa.api.indexing import train_anchors

    check_new(out, force=force)
    bank = train_anchors(table)
    save(bank, out, force=force)
    click.echo(f"Trained {len(bank.names)} anchors into {out}")


def main(arguments: Sequence[str] | None = None) -> None:
    """Run a command. No failure may exit with 1, which means "rejected"."""
    from washa.core import InputError

    try:
        washa.main(arguments, "washa", standalone_mode=False)
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
    except click.ClickException as error:
        finish([InputError(error.format_message())])
    except InputError as error:
        finish([error])
    except click.Abort:
        finish([RuntimeError("interrupted")], FAILED)
    except Exception as error:
        if os.environ.get("WASHA_DEBUG"):
            raise
        finish([RuntimeError(f"{type(error).__name__}: {error}")], FAILED)
