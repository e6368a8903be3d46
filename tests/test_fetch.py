"""The manifest's own recipes, against a local server that lays small stand-in files out as the real sources do."""

import copy
import http.server
import io
import tarfile
import textwrap
from urllib.parse import unquote

import nbformat
import numpy as np
import pytest
import soundfile

from conftest import serving
from washa.core import InputError
from washa.data import fetch, manifest

SAMPLES = (np.sin(np.arange(8000)) * 9000).astype(np.int16)
MARKS = "".join(f"{0.2 + n / 125:.6f} 0 V\n" for n in range(20)).encode()
RTTM = "SPEAKER {} 1 {} 2.000 <NA> <NA> MÉO069 <NA> <NA>\n"
CLIPS = "dev00 dev01 trn00 trn01 trn03 trn04 trn05 trn06 trn07 trn08 trn09 tst00 tst01"


def audio(kind="WAV"):
    soundfile.write(buffer := io.BytesIO(), SAMPLES, 16000, format=kind)
    return buffer.getvalue()


def archive(top, members):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as tar:
        for name, content in members.items():
            info = tarfile.TarInfo(f"{top}/{name}")
            info.size = len(content)
            tar.addfile(info, io.BytesIO(content))
    return buffer.getvalue()


def listing(*clips):
    """Common Voice's tables do not quote, so a sentence may open a quotation and never close it."""
    rows = (f'{"0123456789abcdef" * 8}\t{clip}.mp3\t"Said\n' for clip in clips)
    return "".join(["client_id\tpath\tsentence\n", *rows]).encode()


FLAC, WAV = audio("FLAC"), audio()
CHAPTER = "test-clean/61/70968/61-70968-00"
#: The end of an address, and what is served there.
SERVED = {
    "72f3438212ff6cf8fbe5ae8068361840646429bd.tar.gz": archive(
        "a",
        {
            "dataset/two/00000001_NO_01.wav": WAV,
            "dataset/up/00000001_NO_01.wav": WAV,
            "dataset/two/../../../x.wav": WAV,
        },
    ),
    "553c8f1743b9dba6b282e1323c3ca8fa76923448.tar.gz": archive(
        "e", {"002 - Rain/1-17367-A.ogg": b"1", "002 - Rain/1-21189-A.ogg": b"2", "001 - Dog bark/1-100032-A.ogg": b"3"}
    ),
    "15d828edebe06bc72b9cabc8ef8ca5ab2cb457ce.tar.gz": archive(
        "r",
        {
            "audio_data/librispeech_train-clean-100/103-1240-0000.flac": FLAC,
            "audio_data/librispeech_test-other/1/1.flac": FLAC,
        },
    ),
    "12/test-clean.tar.gz": archive(
        "LibriSpeech", {f"{CHAPTER}17.flac": FLAC, f"{CHAPTER}18.flac": FLAC, "SPEAKERS.TXT": b""}
    ),
    "b567d132f43304e70a2b2eca6077f22255311812.tar.gz": archive(
        "an4", {"wav/an4_clstk/fash/an251-fash-b.wav": WAV, "etc/an4.lm": b""}
    ),
    "613968e3b0b789fc33936fb5eba1973176ba7d11.tar.gz": archive("s", {"WAVE/SPEAKER0001/000010011.WAV": WAV}),
    "7fd20ba2.tar.gz": archive("c", {"fy-NL/clips/cv_fy-NL_1.mp3": b"1", "fy-NL/validated.tsv": listing("cv_fy-NL_1")}),
    "b6e68b0c.tar.gz": archive(
        "w", {"dataset/clips/a.mp3": b"2", "dataset/clips/unlisted.mp3": b"3", "dataset/validated.tsv": listing("a")}
    ),
    "88615799.tar.gz": archive("f", {"clips/b.mp3": b"4", "other.tsv": listing("absent", "b")}),
    **{
        f"{commit}.tar.gz": archive("top", dict.fromkeys(names, FLAC if names[0].endswith("flac") else WAV))
        for commit, *names in [
            ("8ae4317b1", "data/speech_commands_v0.01/up/0a7c2a8d_nohash_0.wav", "data/other/up/01bb6a2a_nohash_0.wav"),
            ("319f37f45", "mini_speech_commands/up/0a7c2a8d_nohash_0.wav"),
            ("5209a4761", "data/bed/0a7c2a8d_nohash_0.wav"),
            ("ceb7d24ec", "recipe/audio/zero/0a7c2a8d_nohash_1.wav"),
            ("fae077bee", "MLTK_keyworkSpotting/dataset/no/e5e54cee_nohash_0.wav"),
            ("3a24390ca", "LibriSpeech/dev-clean/84/1/84-1-0014.flac", "LibriSpeech/dev-clean/84/1/84-1-0015.flac"),
            ("a3082639d", "test-other/LibriSpeech/test-other/367/1/367-1-0000.flac"),
            ("3368d4addf", "dev-other/116/1/116-1-0000.flac"),
            ("9fed782ea", "CremaTest/1001_DFA_DIS_XX.wav"),
        ]
    },
    **{
        f"{s}/{s}_ref_gci.tar.gz": archive(f"{s}_ref_gci", {f"arctic_a{n:04}.pm": MARKS for n in range(1, 22)})
        for s in ("bdl", "slt")
    },
    "debug.train.rttm": "".join(RTTM.format(name, "1.000") for name in CLIPS.split()).encode(),
    "ES2004a.rttm": "".join(RTTM.format("ES2004a", start) for start in (5, 950.019)).encode(),
    ".rttm": b"",
    ".pm": MARKS,
    ".wav": WAV,
    ".ogg": b"ogg",
    ".txt": b"credit",
}
#: For each corpus, how many files must arrive, and one of them.
EXPECTED = {
    "arabic-digits": (1, "two/00000001_NO_01.wav"),
    "arctic-pitch": (168, "jmk/arctic_a0021.f0"),
    "esc10-noise": (1, "rain/1-17367-A.ogg"),
    "esc10-events": (1, "dog/1-100032-A.ogg"),
    "librispeech-anchors": (1, "103-1240-0000.flac"),
    "librispeech-test-clean": (2, "61/70968/61-70968-0018.flac"),
    "librispeech-test-clean-part": (1, "61/70968/61-70968-0017.flac"),
    "an4": (1, "wav/an4_clstk/fash/an251-fash-b.wav"),
    "ami-excerpts": (28, "trn00.rttm"),
    "speechocean762": (1, "SPEAKER0001/000010011.WAV"),
    "speech-commands": (4, "0a7c2a8d/zero_1.wav"),
    "librispeech-more": (3, "84/1/84-1-0014.flac"),
    "crema-d": (1, "1001/DFA_DIS_XX.wav"),
    "common-voice": (3, "0123456789abcdef/b.mp3"),
    "music": (6, "brahms.ogg"),
    "conversations": (6, "akthc.rttm"),
}


class Sources(http.server.BaseHTTPRequestHandler):
    cut_off = False

    def do_GET(self):
        content = next(content for end, content in SERVED.items() if unquote(self.path).endswith(end))
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if self.cut_off else content)

    def log_message(self, *_):
        pass


@pytest.fixture
def entries(monkeypatch, tmp_path):
    changed = copy.deepcopy(manifest.manifest())
    monkeypatch.setattr(manifest, "manifest", lambda: changed)
    monkeypatch.setenv("WASHA_CACHE", str(tmp_path))
    monkeypatch.setenv("WASHA_DATA", "")
    with serving(Sources) as address:
        monkeypatch.setenv("WASHA_MIRROR", address)
        yield changed


@pytest.mark.parametrize("name", manifest.manifest())
def test_each_recipe_lays_its_corpus_out(entries, monkeypatch, washa, name):
    for source in entries[name]["sources"]:
        source.pop("sha256", None)
    monkeypatch.setattr(manifest, "digest", lambda *_: entries[name]["digest"])
    assert washa("fetch", name)[0] == 0
    folder, (count, example) = manifest.download_folder() / name, EXPECTED[name]
    assert len(manifest.content_files(folder.parent)) == count
    assert (folder / example).is_file()
    if name == "arctic-pitch":
        assert set(np.loadtxt(folder / example)[:, 1]) == {0, 125}
        assert np.flatnonzero(np.loadtxt(folder / "bdl/arctic_a0001.f0")[:, 1])[0] == 6  # its marks are shifted
    if name == "ami-excerpts":
        assert (folder / "ES2004a_948_1042.rttm").read_text().split()[3:8:4] == ["2.000", "MEO069"]


def test_flac_and_wav_copies_have_one_digest_and_a_changed_copy_is_refused(entries, monkeypatch, tmp_path):
    (local := tmp_path / "mine" / "arabic-digits" / "two").mkdir(parents=True)
    (local / "00000001_NO_01.flac").write_bytes(FLAC)
    entries["arabic-digits"]["digest"] = manifest.digest(local.iterdir(), local.parent)
    assert fetch.locate("arabic-digits") == manifest.download_folder() / "arabic-digits"
    monkeypatch.setenv("WASHA_DATA", str(tmp_path / "mine"))
    assert fetch.locate("arabic-digits") == local.parent
    soundfile.write(local / "00000001_NO_01.flac", SAMPLES[1:], 16000)
    with pytest.raises(InputError, match="differs from the manifest"):
        fetch.locate("arabic-digits")


@pytest.mark.parametrize(
    ("name", "cut_off", "cause"),
    [
        ("an4", False, "manifest's digest"),
        ("librispeech-test-clean", False, "digest is wrong"),
        ("an4", True, "download failed"),
    ],
)
def test_nothing_partial_or_wrong_counts_as_fetched(entries, monkeypatch, washa, name, cut_off, cause):
    monkeypatch.setattr(Sources, "cut_off", cut_off)
    status, _, message = washa("fetch", name)
    assert (status, cause in message) == (3, True), message
    assert not list(manifest.download_folder().iterdir())


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_notebooks_download_is_announced_on_the_terminal(entries, monkeypatch, washa, tmp_path, jobs):
    monkeypatch.delenv("PYTEST_CURRENT_TEST")  # or the kernel would not listen to its worker processes
    code = f"""
        import sys
        from washa import compute
        from washa.data.fetch import locate
        print("a warning that stays in the notebook", file=sys.stderr)
        compute.parallel_map(locate, [("an4",)] * 2, what="", jobs={jobs})
    """
    metadata = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}
    cells = [nbformat.v4.new_code_cell(textwrap.dedent(code))]
    nbformat.write(nbformat.v4.new_notebook(cells=cells, metadata=metadata), tmp_path / "91_real.ipynb")
    message = washa("run", tmp_path / "91_real.ipynb", "--out", tmp_path / "out")[2]
    assert message.startswith(f"Downloading an4 ({entries['an4']['download']})")
    assert "a warning" not in message


def test_an_unknown_corpus_gets_a_suggestion(refused):
    assert "did you mean 'arabic-digits'" in refused("fetch", "arabic")
