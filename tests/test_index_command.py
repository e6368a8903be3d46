import http.server
import os
import shutil
import subprocess
import sys
import tracemalloc

import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import washa as api
from conftest import serving
from washa.core import InputError, rng_for
from washa.data.audio import read_audio, write_audio
from washa.data.readers import demo_readers
from washa.data.turn_files import format_rttm, read_turns
from washa.experiments.panels import load_discussions
from washa.metrics import correct_turns, diarization_error
from washa.report.timeline import timeline_page
from washa.signal.noise import add_noise, coloured_noise
from washa.signal.sounds import tune
from washa.turns import Turns

pytestmark = pytest.mark.xdist_group("index")


@pytest.fixture(scope="module")
def truth():
    return load_discussions("demo")[1]["studio"][0].load()[1]


@pytest.fixture(scope="module")
def short(examples, truth):
    path = examples.meeting.with_name("short.wav")
    write_audio(path, read_audio(examples.meeting)[: int(truth.end_s[7] * 16000) + 4000])
    return path


def test_raw_audio_is_indexed_into_every_format(washa, examples, truth, tmp_path):
    audio = shutil.copy(examples.meeting, tmp_path / "会議 <b> 1.FLAC")
    assert washa(
        "index", audio, "--out", tmp_path / "out", *(f"--format={name}" for name in ("csv", "audacity", "TextGrid"))
    ) == (0, "", "")
    assert {path.suffix for path in (tmp_path / "out").iterdir()} == {".rttm", ".html", ".csv", ".txt", ".TextGrid"}
    rttm, page = ((tmp_path / "out" / f"{audio.stem}{suffix}") for suffix in (".rttm", ".html"))
    assert {len(line.split()) for line in rttm.read_text().splitlines()} == {10}
    found = read_turns(rttm)
    error = diarization_error(truth, found)  # who is who is held to stored figures on real speech
    assert error.missed + error.false_alarm < 0.03 * error.speech
    assert found.speaker == read_turns(rttm.with_suffix(".csv")).speaker == read_turns(rttm.with_suffix(".txt")).speaker
    assert "<b>" not in page.read_text()
    assert 'src="../%E4%BC%9A%E8%AD%B0%20%3Cb%3E%201.FLAC"' in page.read_text()
    assert "http" not in page.read_text()


def test_a_page_can_carry_its_audio_and_keeps_names_as_text(short, tmp_path):
    page = timeline_page(Turns.of([(0, 1, '"><script>alert(1)</script>')]), short, tmp_path, embed_audio=True)
    assert "<script>alert" not in page
    assert "data:audio/" in page
    assert len(page) > short.stat().st_size


@pytest.mark.parametrize("method", ["robust", "paper"])
def test_given_turns_keep_their_boundaries_and_lose_their_names(washa, examples, truth, tmp_path, method):
    (tmp_path / "turns.rttm").write_text(
        format_rttm(Turns(truth.start_s, truth.end_s, ("same",) * len(truth)), "meeting")
    )
    options = "--turns", tmp_path / "turns.rttm", "--speakers", len(truth.speakers), "--method", method
    assert washa("index", examples.meeting, "--out", tmp_path, *options)[0] == 0
    found = read_turns(tmp_path / "meeting.rttm")
    np.testing.assert_allclose([found.start_s, found.end_s], [truth.start_s, truth.end_s], atol=2e-3)
    assert correct_turns(truth.speaker, found.speaker).mean() > (0.7 if method == "robust" else 0.6)


@pytest.mark.parametrize("method", ["robust", "paper"])
@pytest.mark.parametrize("count", [1, 2, 8])
def test_exactly_the_speakers_asked_for(short, truth, method, count):
    for turns in (None, Turns.of(list(truth)[:8])):
        assert len(api.index(short, speakers=count, turns=turns, method=method).speakers) == count


@pytest.mark.parametrize("method", ["robust", "paper"])
def test_identical_turns_still_give_k_speakers(examples, method):
    samples = np.tile(read_audio(examples.attempt)[:32000], 20)
    turns = Turns.of((2 * n, 2 * n + 2, "") for n in range(20))
    assert [len(api.index(samples, speakers=k, turns=turns, method=method).speakers) for k in (3, 20)] == [3, 20]


@pytest.mark.parametrize("number", range(1, 7))
def test_a_monologue_of_digits_has_one_speaker(number):
    samples = demo_readers("alone", speakers=6, phrases=25).audio(f"alone{number:02}")
    assert api.index(add_noise(samples, 30, rng=rng_for(0))).speakers == ["speaker_1"]


@pytest.mark.parametrize("options", [(), ("--method", "paper", "--speakers", 2)])
@pytest.mark.parametrize(
    "samples", [np.zeros(80000), np.zeros(1), coloured_noise(80000, tilt=1, rng=rng_for(0)), tune(80000, rng_for(0))]
)
def test_no_speech_gives_no_turns(washa, tmp_path, samples, options):
    write_audio(tmp_path / "a.wav", 0.05 * samples)
    assert washa("index", tmp_path / "a.wav", "--out", tmp_path, *options)[0] == 0
    assert (tmp_path / "a.rttm").read_text() == ""
    assert "no speech was found" in (tmp_path / "a.html").read_text()


def test_level_offset_and_zeros_change_little(short):
    samples = read_audio(short)
    expected = api.index(samples)
    for changed in (samples * 0.001, samples + 0.2, np.pad(samples, (0, 160_000))):
        assert diarization_error(expected, api.index(changed)).rate < 0.02


def test_the_chair_can_be_named(examples, truth):
    start, end, guest = max(list(truth)[1:], key=lambda turn: turn[1] - turn[0])
    found = api.index(examples.meeting, speakers=2, turns=truth, chair_s=(start, end), method="paper")
    assert correct_turns(np.array(truth.speaker) == guest, found.speaker).mean() > 0.9


def test_a_users_own_anchors(washa, refused, examples, short, tmp_path):
    assert washa("anchors", examples.background, "--out", tmp_path / "bank.npz")[0] == 0
    assert "--force" in refused("anchors", examples.background, "--out", tmp_path / "bank.npz")
    assert (
        washa(
            "index", short, "--out", tmp_path, "--method", "paper", "--speakers", 3, "--anchors", tmp_path / "bank.npz"
        )[0]
        == 0
    )
    assert len(read_turns(tmp_path / "short.rttm").speakers) == 3


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--method paper", "--speakers"),
        ("--speakers 0", "1 or more"),
        ("--speakers 500", "more than the"),
        ("--chair 0-5", "--method paper"),
        ("--anchors bank.npz", "--method paper"),
        ("--method paper --speakers 2 --embedding x.onnx", "--method robust"),
        ("--method paper --speakers 2 --chair 5", "such as 0-60"),
        ("--method paper --speakers 2 --chair 0-9:00", "past the end"),
        ("--embedding owner/name/model.onnx", "no such file"),
        ("--embedding hf:owner", "hf:OWNER/NAME/FILE"),
        ("--method paper --speakers 2 --segmentation x.onnx", "--method robust"),
        ("--segmentation owner/name/model.onnx", "no such file"),
        ("--format pdf", "pdf"),
    ],
)
def test_options_that_cannot_be_honoured_are_refused(refused, short, tmp_path, options, message):
    assert message in refused("index", short, "--out", tmp_path, *options.split())
    assert not list(tmp_path.iterdir())


def test_the_output_never_replaces_the_given_turns(refused, short, truth, tmp_path):
    (tmp_path / "short.rttm").write_text(format_rttm(truth, "short"))
    assert "would replace" in refused("index", short, "--out", tmp_path, "--turns", tmp_path / "short.rttm")


@pytest.mark.parametrize(("command", "suffix"), [("index", ".rttm"), ("pitch", ".csv")])
def test_batches(refused, short, tmp_path, command, suffix):
    out, bad = tmp_path / "out", tmp_path / "bad.wav"
    assert "same output" in refused(command, short, tmp_path / "SHORT.mp3", "--out", out)
    assert not out.exists()
    bad.write_text("not audio")
    assert "bad.wav" in refused(command, bad, short, "--out", out)
    assert {path.stem for path in out.iterdir()} == {"short"}
    assert (out / f"short{suffix}").stat().st_size
    assert "folder" in refused(command, short, "--out", bad)


@pytest.mark.parametrize("method", ["robust", "paper"])
def test_pitch_writes_a_row_every_10_ms(washa, examples, tmp_path, method):
    assert washa("pitch", examples.attempt, "--out", tmp_path, "--method", method) == (0, "", "")
    header, *rows = (tmp_path / f"{examples.attempt.stem}.csv").read_text().splitlines()
    time_s, f0_hz, voiced = np.loadtxt(rows, delimiter=",").T
    assert header == "time_s,f0_hz,voiced"
    np.testing.assert_allclose(time_s, np.arange(len(read_audio(examples.attempt)) // 160) / 100)
    assert (f0_hz > 40).all()
    assert set(voiced) == {0, 1}


@pytest.mark.parametrize("job", [api.index, api.track_pitch])
def test_a_long_recording_is_never_held_as_samples(short, tmp_path, job):
    peaks = []
    for repeats in (4, 12):
        write_audio(tmp_path / "long.wav", np.tile(read_audio(short), repeats))
        tracemalloc.start()
        job(tmp_path / "long.wav")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] - peaks[0] < 8 * read_audio(short).nbytes


def onnx_file(folder, nodes, takes, gives):
    ends = [
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, shape)] for name, shape in (("x", takes), ("y", gives))
    ]
    graph = helper.make_graph(nodes, "toy", *ends)
    onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=9), folder / "toy.onnx")
    return folder / "toy.onnx"


@pytest.fixture(scope="module")
def toy_model(tmp_path_factory):
    """An ONNX speaker model of the right shape: the covariances between filterbanks."""
    nodes = [
        helper.make_node("Transpose", ["x"], ["t"], perm=[0, 2, 1]),
        helper.make_node("MatMul", ["t", "x"], ["c"]),
        helper.make_node("Flatten", ["c"], ["y"]),
    ]
    return onnx_file(tmp_path_factory.mktemp("model"), nodes, ["b", "t", 80], ["b", 6400])


def toy_segmenter(folder, scores):
    """An ONNX model that gives the same scores every 20 ms, whatever it hears."""
    frames = onnx.numpy_helper.from_array(np.tile(np.float32(scores), (1, 500, 1)))
    nodes = [helper.make_node("Constant", [], ["y"], value=frames)]
    return onnx_file(folder, nodes, ["b", 1, "t"], [1, 500, len(scores)])


@pytest.mark.parametrize(("likeliest", "at_once"), [(0, 0), (1, 1), (3, 1), (4, 2), (6, 2)])
def test_a_segmentation_model_says_how_many_speak(short, tmp_path, likeliest, at_once):
    turns = api.index(short, speakers=3, segmentation=toy_segmenter(tmp_path, 9 * np.eye(7)[likeliest]))
    assert (turns.end_s - turns.start_s).sum() == pytest.approx(at_once * len(read_audio(short)) / 16_000, abs=0.02)
    assert len(turns.speakers) == (3 if at_once else 0)


@pytest.mark.parametrize("samples", [1, 700, 8000])
def test_a_moment_of_speech_is_one_turn(tmp_path, samples):
    audio, model = np.random.default_rng(0).standard_normal(samples), toy_segmenter(tmp_path, 9 * np.eye(7)[1])
    assert list(api.index(audio, segmentation=model)) == [(0, pytest.approx(samples / 16_000, abs=0.01), "speaker_1")]


def test_a_model_of_another_kind_is_refused(refused, short, toy_model, tmp_path):
    command, other = ("index", short, "--out", tmp_path), toy_segmenter(tmp_path, [0, 1, 0])
    assert "takes (batch, 1, samples)" in refused(*command, "--segmentation", toy_model)
    assert "seven scores" in refused(*command, "--segmentation", other)
    assert "filterbanks" in refused(*command, "--embedding", other)


def test_given_turns_leave_nothing_to_segment(short, truth, tmp_path):
    with pytest.raises(InputError, match="--turns"):
        api.index(short, turns=truth, segmentation=toy_segmenter(tmp_path, np.eye(7)[1]))


@pytest.mark.parametrize("count", [1, 3, 8])
def test_a_pretrained_model_goes_into_the_pipeline(short, truth, toy_model, count):
    for turns in (None, Turns.of(list(truth)[:8])):
        assert len(api.index(short, speakers=count, turns=turns, embedding=toy_model).speakers) == count


def test_a_file_that_is_no_model_is_refused(refused, short, tmp_path):
    assert "not an ONNX model" in refused("index", short, "--out", tmp_path, "--embedding", short)


def test_a_model_comes_from_the_hub(short, toy_model, tmp_path):
    class Hub(http.server.BaseHTTPRequestHandler):
        def do_HEAD(self):
            self.send_response(200 if self.path == "/owner/name/resolve/main/toy.onnx" else 404)
            for name, value in {
                "X-Repo-Commit": "0" * 40,
                "ETag": '"1"',
                "Content-Length": toy_model.stat().st_size,
            }.items():
                self.send_header(name, str(value))
            self.end_headers()

        def do_GET(self):
            self.do_HEAD()
            self.wfile.write(toy_model.read_bytes())

    with serving(Hub) as address:
        environment = os.environ | {"HF_ENDPOINT": address, "HF_HOME": str(tmp_path / "hub")}
        command = [sys.executable, "-m", "washa", "index", short, "--out", tmp_path, "--embedding"]
        assert [
            subprocess.call([*command, f"hf:owner/name/{name}.onnx"], env=environment) for name in ("toy", "typo")
        ] == [0, 2]
    assert len(read_turns(tmp_path / "short.rttm"))
