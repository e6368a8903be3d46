"""Tables as people save them: any of three separators, any column order and case, title rows, blank rows."""

import csv
import difflib
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from washa.core import InputError
from washa.data.files import read_text, write_text


@dataclass(frozen=True)
class Row:
    """One row of a table. Cells are always text, so `007` and `NA` stay what they are."""

    table: Path
    line: int
    cells: dict[str, str]

    def __getitem__(self, column: str) -> str:
        return self.cells.get(column, "")

    def __str__(self) -> str:
        return f"{self.table}, row {self.line}"

    def error(self, cause: object) -> InputError:
        """Return an error that names this row."""
        return InputError(f"{self}: {cause}")

    def file(self, column: str = "path") -> Path:
        """Return the existing file that a cell names, relative to the table."""
        written = self[column].replace("\\", "/")
        # macOS stores the accents of file names apart from their letters.
        for name in (written, *(unicodedata.normalize(form, written) for form in ("NFC", "NFD"))):
            if (path := self.table.parent / Path(name).expanduser()).is_file():
                return path
        raise self.error(f"there is no file {self[column]!r} (paths are relative to the table)")

    def words(self, column: str) -> tuple[str, ...]:
        """Return the words of a cell."""
        try:
            return split_words(self[column])
        except InputError as error:
            raise self.error(error) from error


def tidy(text: str) -> str:
    """Return text without surrounding or invisible spaces, and with accents stored one way."""
    return " ".join(unicodedata.normalize("NFC", text).replace("\u200b", "").replace("\ufeff", "").split())


def split_words(text: str) -> tuple[str, ...]:
    """Split a phrase into lower-case words. Each digit is a word, so `4071` is four; punctuation only separates."""
    plain = unicodedata.normalize("NFKC", text).casefold().replace("’", "'")
    if re.fullmatch(r"\d+([.,]0+|([.,]\d+)?e\+\d+)", plain):
        raise InputError(f"{text!r} looks like digits that a spreadsheet made a number of; format the column as text")
    spaced = "".join(
        f" {int(c)} " if c.isdecimal() else c if c == "'" or unicodedata.category(c)[0] in "LM" else " " for c in plain
    )
    words = tuple(word for part in spaced.split() if (word := part.strip("'")))
    if text and not words:
        raise InputError(f"{text!r} holds no words")
    return words


def read_table(
    path: Path, required: Sequence[str], optional: Sequence[str] = (), *, aliases: dict[str, str] | None = None
) -> list[Row]:
    """Read the named columns of a CSV or TSV file. Other columns are ignored; required cells may not be empty."""
    text = read_text(path)
    separator, header_line, header = _find_header(path, text, required, aliases or {})
    wanted = {name: header.index(name) for name in (*required, *optional) if name in header}
    if twice := [name for name in wanted if header.count(name) > 1]:
        raise InputError(f"{path}, row {header_line}: the column {twice[0]!r} appears twice")
    for name in set(optional) - set(wanted):  # a misspelt `prompt` must not switch its check off unnoticed
        if close := difflib.get_close_matches(name, [other for other in header if other not in wanted], 1, 0.85):
            raise InputError(f"{path}, row {header_line}: is the column {close[0]!r} meant to be {name!r}? Rename it")
    reader = csv.reader(io.StringIO(text).readlines()[header_line:], delimiter=separator, skipinitialspace=True)
    rows = []
    try:
        for raw in reader:
            cells = [cell.strip() for cell in raw] + [""] * (len(header) - len(raw))
            if not any(map(tidy, cells)) or _names(cells, aliases or {}) == header:
                continue
            row = Row(
                path, header_line + reader.line_num, {name: _cell(name, cells[at]) for name, at in wanted.items()}
            )
            if any(cells[len(header) :]):
                raise row.error(f"has more cells than the header; put quotes around text that holds {separator!r}")
            if any(line.count(separator) >= len(header) - 1 for cell in cells for line in cell.split("\n")[1:]):
                raise row.error("a quoted cell has swallowed other rows; close its quotation mark")
            if empty := [name for name in required if not row[name]]:
                raise row.error(f"the {empty[0]!r} cell is empty")
            rows.append(row)
    except csv.Error as error:
        raise InputError(f"{path}, row {header_line + reader.line_num}: {error}") from error
    if not rows:
        raise InputError(f"{path}: has a header but no rows")
    return rows


def _names(cells: list[str], aliases: dict[str, str]) -> list[str]:
    return [aliases.get(name, name) for name in (tidy(cell).casefold().replace(" ", "_") for cell in cells)]


def _cell(column: str, text: str) -> str:
    return text if column in ("path", "rttm") else tidy(text)


def _find_header(path: Path, text: str, required: Sequence[str], aliases: dict[str, str]) -> tuple[str, int, list[str]]:
    """Return the separator, line number and names of the first line that holds every required column."""
    candidates = [
        (separator, number, _names(cells, aliases))
        for number, line in enumerate(text.split("\n", 50)[:50], start=1)
        for separator in ",;\t"
        for cells in csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True)
    ]
    best = max(candidates, key=lambda found: len(set(required) & set(found[2])), default=(",", 1, []))
    if missing := [name for name in required if name not in best[2]]:
        raise InputError(f"{path}, row {best[1]}: no {missing[0]!r} column; the header needs {','.join(required)}")
    return best


def as_text(cell: object) -> object:
    """Put an apostrophe before text that a spreadsheet would run as a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")) else cell


def format_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    """Return CSV in which users' text stays text. Pass numbers as numbers."""
    buffer = io.StringIO()
    csv.writer(buffer, lineterminator="\n").writerows([header, *([as_text(cell) for cell in row] for row in rows)])
    return buffer.getvalue()


def write_table(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Write a CSV file."""
    write_text(path, format_table(header, rows))
