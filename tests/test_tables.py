import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st
from praatio import textgrid

from washa.core import InputError
from washa.data.digits import own_corpus
from washa.data.tables import format_table, read_table, split_words
from washa.data.turn_files import FORMATS, fit_turns, list_turns, parse_time, read_turns
from washa.turns import Turns

COLUMNS = ["path", "speaker", "text"]
CLEAN = "path,speaker,text\nsub/a.wav,007,0071\nsub/é b.wav,NA,open sesame\n"


@pytest.fixture
def table(tmp_path):
    (tmp_path / "sub").mkdir()
    for name in ("a.wav", "é b.wav"):
        (tmp_path / "sub" / name).touch()

    def write(text, name="table.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return write


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN,
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace(",", ";"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("/", "\\"),
        CLEAN.replace("é", "e\u0301"),
        CLEAN.replace("\n", ",,\n,,,,\n\n"),
        CLEAN.replace("NA", "NA\u00a0"),
        CLEAN.rstrip(),
        "Recordings; March, 2026\n\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        'Text,Notes, SPEAKER,Path\n"0071","loud,\nclear",007,sub/a.wav\n"Open, sesame!",,NA,"sub/é b.wav"\n',
    ],
)
def test_a_table_as_people_save_it(table, text):
    rows = [(row.file().name, row["speaker"], row.words("text")) for row in read_table(table(text), COLUMNS)]
    assert rows == [("a.wav", "007", tuple("0071")), ("é b.wav", "NA", ("open", "sesame"))]


@pytest.mark.parametrize(
    ("text", "encoding", "message"),
    [
        (CLEAN, "cp1252", "save it as UTF-8"),
        (CLEAN, "utf-16", "save it as UTF-8"),
        (CLEAN.replace("é", "e"), "utf-16-le", "save it as UTF-8"),
        ("", "utf-8", "no 'path' column"),
        ("path,speaker,text\n", "utf-8", "no rows"),
        (CLEAN.replace("speaker", "name"), "utf-8", "row 1: no 'speaker' column"),
        (CLEAN.replace("text", "text,Text"), "utf-8", "appears twice"),
        (CLEAN.replace("0071", ""), "utf-8", "row 2: the 'text' cell is empty"),
        (CLEAN.replace("open ", "open,"), "utf-8", "row 3: has more cells"),
        (CLEAN.replace("0071", '"0071'), "utf-8", "quotation mark"),
        (CLEAN.replace("a.wav", "c.wav"), "utf-8", "row 2: there is no file"),
        (CLEAN.replace("0071", "4.07E+11"), "utf-8", "row 2: .* format the column as text"),
    ],
)
def test_a_bad_table_names_its_place_and_cause(table, text, encoding, message):
    with pytest.raises(InputError, match=f"table.csv.*{message}"):
        [(row.file(), row.words("text")) for row in read_table(table(text, encoding=encoding), COLUMNS)]


def test_a_misspelt_optional_column_is_not_ignored(table):
    with pytest.raises(InputError, match="'prompts' meant to be 'prompt'"):
        read_table(table("path,claim,Prompts\na,b,c\n"), ["path", "claim"], ["prompt"])


cells = st.text("ab7 ,;\t\"'é日=", min_size=1).map(lambda text: f"x{' '.join(text.split())}x")


@given(rows=st.lists(st.tuples(cells, cells), min_size=1, max_size=5), separator=st.sampled_from(",;\t"))
def test_any_cells_survive_a_spreadsheet(tmp_path_factory, rows, separator):
    buffer, path = io.StringIO(), tmp_path_factory.getbasetemp() / "any.csv"
    csv.writer(buffer, delimiter=separator).writerows([("speaker", "text"), *rows])
    path.write_bytes(buffer.getvalue().encode())
    assert [(row["speaker"], row["text"]) for row in read_table(path, ["speaker", "text"])] == rows


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("4071", "4 0 7 1"),
        ("40-71.", "4 0 7 1"),
        ("\uff14\uff10", "4 0"),
        ("It\u2019s me", "it's me"),
        ("よん\u3000ゼロ", "よん ゼロ"),
        ("नमस्ते", "नमस्ते"),
    ],
)
def test_phrases_split_into_words(text, words):
    assert split_words(text) == tuple(words.split())


def test_formulas_stay_text_and_numbers_stay_numbers():
    assert format_table(["a"], [["=1+1"], ["@x"], ["-y"], [-1.5]]).split() == ["a", "'=1+1", "'@x", "'-y", "-1.5"]


@pytest.mark.parametrize("text", ["62.5", "62,5", "1:02.5", "0:01:02,5", " 62.5 s", "6.25e1"])
def test_times(text):
    assert parse_time(text) == 62.5


@pytest.mark.parametrize("text", ["", "nan", "-1", "1,062.5", "soon", "1:2:3:4", "1e999"])
def test_not_times(text):
    with pytest.raises(InputError):
        parse_time(text)


LINE = "SPEAKER {} 1 {} {} <NA> <NA> {} <NA> <NA>\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "a.rttm",
            ";; note\nSPKR-INFO talk 1 <NA> <NA> <NA> unknown x <NA>\n"
            + LINE.format("talk", 3, 59.5, "y")
            + LINE.format("other", 0, 9, "z")
            + LINE.format("talk", 1, 4, "x"),
        ),
        (
            "a.txt",
            "\ufeff"
            + (LINE.format("renamed", 1, 4, "x") + LINE.format("renamed", 3, "59,5", "y")).replace("\n", "\r\n"),
        ),
        ("a.txt", 'My labels\n\n"1"\t"5"\t"x"\n"3"\t"62.5"\t"y"\n'),
        ("a.csv", "Start (s),End (s),Speaker\n\uff11,5,x\n3,62.5,y\n"),
        ("a.csv", "start_s,end_s,speaker\n1,5,x\n3,62.5,y\n"),
        ("a.csv", "My turns\nSpeaker;End;Start\nx;5;1\ny;62,5;3\n"),
        ("a.tsv", "start\tend\tspeaker\n0:01\t0:05\tx\n0:03\t1:02.5\ty\n"),
        ("a.txt", "1,000000\t5,000000\tx\n\\\t100.0\t900.0\n2.0\t2.0\tpoint\n3.0\t62.5\ty\n"),
    ],
)
def test_turns_in_every_format(table, name, text):
    assert list(read_turns(table(text, name), "talk")) == [(1, 5, "x"), (3, 62.5, "y")]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "start,end\n1,2\n5,4\n", "row 3: the turn ends before it starts"),
        ("a.rttm", LINE.format("talk", 3, -1, "x"), "row 1: the turn ends before it starts"),
        ("a.csv", "start,end\n1,2\n5,99\n", "row 3: the turn lies past the end"),
        ("a.csv", "start,end\n1,5,2,5\n", "row 2: has more cells"),
        ("a.rttm", "SPEAKER talk 1 2\n", "row 1: .* ten fields"),
        ("a.rttm", LINE.format("x", 1, 1, "a") + LINE.format("y", 1, 1, "a"), "no turns for 'talk'"),
    ],
)
def test_bad_turns(table, name, text, message):
    with pytest.raises(InputError, match=message):
        fit_turns(list_turns(table(text, name), "talk"), 60)


TURNS = Turns.of([(0.5, 2.25, "a"), (2, 3, "b"), (4, 5.125, "a")])


@pytest.mark.parametrize("name", ["rttm", "csv", "audacity"])
def test_written_turns_read_back(table, name):
    extension, write = FORMATS[name]
    assert list(read_turns(table(write(TURNS, "talk", 6), "a" + extension))) == list(TURNS)


def test_a_textgrid_opens_in_praatio(table):
    grid = textgrid.openTextgrid(str(table(FORMATS["textgrid"][1](TURNS, "talk", 6), "a.TextGrid")), False)
    assert sorted(tuple(entry) for tier in grid.tiers for entry in tier.entries) == list(TURNS)
    assert grid.maxTimestamp == 6


def test_own_corpus_follows_dates_groups_and_accents(examples, table):
    rows = [*read_table(examples.enrolment, COLUMNS), *read_table(examples.background, COLUMNS)]
    text = "path,speaker,text,date,group,accent\n" + "".join(
        f"{row.file()},{row['speaker']},{row['text']},2024-{8 + int(row['path'].split('-')[1])}-01,"
        f"g{int(row['speaker'][1:]) % 3},UD UD UD UD\n"
        for row in rows
    )
    corpus = own_corpus(table(text))
    assert corpus.groups["B"] == ("M01", "M04", "M07", "M10")
    assert {(u.source.path.name.split("-")[1], u.role) for u in corpus.utterances} == {
        ("1", "train"),
        ("2", "train"),
        ("3", "test"),
    }
    assert corpus.utterances[0].accents == "UDUDUDUD"
    for spoilt, message in (
        (text.replace("2024-9-01", "01/09/2024"), "year first"),
        (text + text.split("\n")[1], "same file"),
    ):
        with pytest.raises(InputError, match=message):
            own_corpus(table(spoilt))
