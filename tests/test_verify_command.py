import csv
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import soxr

import washa as api
from washa.core import InputError, rng_for
from washa.data import stored
from washa.data.audio import read_audio, write_audio
from washa.data.digits import demo_corpus
from washa.indexing.anchors import AnchorBank
from washa.signal.mfcc import spectral_features
from washa.signal.noise import add_noise, coloured_noise
from washa.signal.sounds import tone, tune

pytestmark = pytest.mark.xdist_group("voices")
FIXTURES = Path(__file__).with_name("fixtures")


@pytest.fixture(params=["robust", "paper"])
def voices(request, voices_files):
    return voices_files[request.param]


def test_the_speaker_is_accepted_and_another_name_is_not(washa, voices, examples):
    (status, accepted, _), (other_status, rejected, _) = (
        washa("verify", voices, examples.attempt, "--claim", c) for c in ("M01", "M02")
    )
    assert (status, accepted.split("\t")[0], other_status, rejected.split("\t")[0]) == (0, "accept", 1, "reject")
    assert float(accepted.split("\t")[1]) > float(rejected.split("\t")[1])


def test_a_prompt_rejects_the_right_voice_saying_other_words(voices, examples):
    said = examples.prompt
    prompts = [
        said,
        " ".join(said),
        said[::-1],
        said[:3],
        said + "5",
        said[:2] + str((int(said[2]) + 5) % 10) + said[3],
    ]
    decisions = [api.verify(voices, examples.attempt, claim="M01", prompt=prompt).decision for prompt in prompts]
    assert decisions == ["accept"] * 2 + ["reject"] * 4


def test_unannounced_noise_lets_no_more_strangers_in(voices):
    corpus, enrolled = demo_corpus(0), api.load_voices(voices)

    def accepted(snr_db):
        strangers = corpus.select("test", corpus.groups["C"])
        heard = [add_noise(u.source.render().samples, snr_db, rng=rng_for(u.name)) for u in strangers]
        return np.mean([api.verify(enrolled, x, claim=n).decision == "accept" for x in heard for n in enrolled.names])

    clean = accepted(40)
    assert clean < 1 / 12  # one pair of voices in twelve; the rate itself is checked on real speech
    assert max(accepted(10), accepted(0)) <= clean


STEADY = np.ones(48000)
NOT_SPEECH = {
    "silence": 0 * STEADY,
    "offset": 0.2 * STEADY,
    "one sample": STEADY[:1],
    "white": coloured_noise(48000, tilt=0, rng=rng_for(0)),
    "brown": coloured_noise(48000, tilt=2, rng=rng_for(0)),
    "noise in silence": np.pad(coloured_noise(16000, tilt=1, rng=rng_for(0)), 16000),
    "tone": tone(440 * STEADY),
    "buzz at a voice's pitch": tone(120 * STEADY, 1 / np.arange(1, 30)),
    "beeps": tone(1000 * STEADY) * (np.arange(48000) % 8000 < 4000),
    "sweep": tone(np.geomspace(80, 4000, 48000)),
    "music": tune(48000, rng_for(0)),
}


@pytest.mark.parametrize("name", NOT_SPEECH)
def test_what_is_not_speech_is_never_accepted(washa, voices, tmp_path, name):
    write_audio(tmp_path / "a.wav", 0.1 * NOT_SPEECH[name])
    for claim in ("M01", "M02"):
        assert washa("verify", voices, tmp_path / "a.wav", "--claim", claim)[:2] == (1, "no speech\t\n")


def test_level_offset_padding_and_rate_leave_the_score(voices, examples, tmp_path):
    samples = read_audio(examples.attempt)
    soundfile.write(tmp_path / "a.wav", soxr.resample(samples, 16000, 44100)[:, None] * [1, -1], 44100)
    expected = api.verify(voices, samples, claim="M01")
    for changed in (samples * 0.001, samples + 0.3, np.pad(samples, 48000), tmp_path / "a.wav"):
        verdict = api.verify(voices, changed, claim="M01")
        assert verdict.decision == "accept"
        assert verdict.score == pytest.approx(expected.score, abs=0.6)


def test_trials_keep_their_order_and_one_bad_file_spoils_no_others(washa, voices, examples, tmp_path):
    (tmp_path / "=bad.wav").write_text("not audio")
    write_audio(tmp_path / "silent.wav", np.zeros(8000))
    rows = [
        (examples.attempt, "M02", ""),
        ("silent.wav", "M01", ""),
        ("=bad.wav", "M01", ""),
        (examples.attempt, "M01", examples.prompt),
    ]
    (tmp_path / "trials.csv").write_text(
        "path,claim,prompt\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    )
    status, _, message = washa("verify", voices, "--trials", tmp_path / "trials.csv", "--out", tmp_path / "scores.csv")
    header, *scores = csv.reader((tmp_path / "scores.csv").read_text().splitlines())
    assert (status, header) == (2, ["path", "claim", "score", "decision"])
    assert "row 4" in message
    assert scores[1:3] == [["silent.wav", "M01", "", "no speech"], ["'=bad.wav", "M01", "", "error"]]
    assert [scores[0][3], scores[3][3]] == ["reject", "accept"]
    assert float(scores[3][2]) == pytest.approx(api.verify(voices, examples.attempt, claim="M01").score, abs=1e-3)


def test_bad_requests_are_refused_and_damage_nothing(refused, voices_files, examples, tmp_path):
    voices, trials, out = voices_files["robust"], tmp_path / "trials.csv", tmp_path / "scores.csv"
    assert "did you mean 'M01'" in refused("verify", voices, examples.attempt, "--claim", "m01")
    assert "'open' is not in the vocabulary" in refused(
        "verify", voices, examples.attempt, "--claim", "M01", "--prompt", "open"
    )
    assert "empty" in refused("verify", voices, examples.attempt, "--claim", "M01", "--prompt", "")
    assert "either" in refused("verify", voices, examples.attempt)
    assert "limit of 60 s" in refused("verify", voices, examples.meeting, "--claim", "M01")
    out.write_text("earlier")
    trials.write_text(f"path,claim\n{examples.attempt},M01\n{examples.attempt},nobody\n")
    assert "row 3" in refused("verify", voices, "--trials", trials, "--out", out)
    assert "one of the inputs" in refused("verify", voices, "--trials", trials, "--out", trials)
    assert out.read_text() == "earlier"


def test_enrolment_refusals(refused, examples, voices_files, tmp_path):
    enroll, table = ("enroll", examples.enrolment, "--out", tmp_path / "v.npz"), tmp_path / "t.csv"
    assert "--background" in refused(*enroll, "--method", "paper")
    assert "--snr" in refused(*enroll, "--noise", examples.attempt)
    assert "0.01" in refused(*enroll, "--false-accept", 1)
    assert "other people" in refused(*enroll, "--background", examples.enrolment)
    assert "--force" in refused("enroll", examples.enrolment, "--out", voices_files["paper"])
    write_audio(tmp_path / "silent.wav", np.zeros(16000))
    for rows, message in [
        ("silent.wav,a,1", "row 2: no speech"),
        (f"{examples.attempt},a,{'1' * 40}", "row 2: too short"),
        (f"{examples.attempt},Ann,1\nsilent.wav,ann,1", "differ only in case"),
    ]:
        table.write_text(f"path,speaker,text\n{rows}\n")
        assert message in refused("enroll", table, "--out", tmp_path / "v.npz")
    assert "nobody in the background" in refused(
        "enroll",
        _with_text(examples, table, "hello"),
        *enroll[2:],
        "--method",
        "paper",
        "--background",
        examples.background,
    )
    assert not (tmp_path / "v.npz").exists()


def _with_text(examples, table, text):
    table.write_text(f"path,speaker,text\n{examples.attempt},a,{text}\n")
    return table


def test_one_person_enrols_alone_from_ten_phrases(washa, examples, tmp_path):
    table = examples.enrolment.with_name("alone.csv")
    table.write_text("\n".join(examples.enrolment.read_text().splitlines()[:11]))
    (tmp_path / "v.npz").write_text("old")
    assert washa("enroll", table, "--out", tmp_path / "v.npz", "--force", "--snr", 15)[0] == 0
    assert api.verify(tmp_path / "v.npz", examples.attempt, claim="M01", prompt=examples.prompt).decision == "accept"
    assert api.verify(tmp_path / "v.npz", table.with_name("M02-1-0.wav"), claim="M01").decision == "reject"


def test_announced_noise_moves_weight_to_the_pitch(examples, voices_files):
    noisy = api.enroll(examples.enrolment, background=examples.background, method="paper", snr_db=5)
    assert noisy.matcher.weights.prosodic > api.load_voices(voices_files["paper"]).matcher.weights.prosodic + 0.1


def test_a_damaged_or_later_file_says_which(voices, tmp_path, monkeypatch):
    path, whole = tmp_path / "v.npz", voices.read_bytes()
    middle = len(whole) // 2
    for content in (b"", whole[:middle], whole[:middle] + b"damage" + whole[middle + 6 :]):
        path.write_bytes(content)
        with pytest.raises(InputError, match="damaged"):
            api.load_voices(path)
    with pytest.raises(InputError, match="holds AnchorBank"):
        api.load_voices(FIXTURES / "format-1" / "anchors.npz")
    with monkeypatch.context() as later:
        later.setattr(stored, "VERSION", 99)
        api.save(api.load_voices(voices), path, force=True)
    with pytest.raises(InputError, match="later washa"):
        api.load_voices(path)


@pytest.mark.parametrize("version", range(1, stored.VERSION + 1))
def test_files_of_every_format_keep_their_scores(version):
    folder = FIXTURES / f"format-{version}"
    expected = json.loads((folder / "expected.json").read_text())
    for method in ("paper", "robust"):
        scores = [
            api.verify(folder / f"{method}.npz", folder / "synthesized.flac", claim=name).score
            for name in expected[method]
        ]
        assert scores == pytest.approx(list(expected[method].values()), abs=2e-3)
    bank = stored.load(AnchorBank, folder / "anchors.npz")
    scores = bank.models.score(spectral_features(read_audio(folder / "synthesized.flac"))).mean(axis=0)
    assert dict(zip(bank.names, scores, strict=True)) == pytest.approx(expected["anchors"], abs=2e-3)


def test_pitch_and_verify_import_nothing_slow(voices, examples, tmp_path):
    script = "import sys, washa.cli\ntry: washa.cli.main()\nexcept SystemExit as stop: print(stop.code, *sys.modules)"
    for command in (
        ["verify", voices, examples.attempt, "--claim", "M01", "--prompt", examples.prompt],
        ["pitch", examples.attempt, "--out", tmp_path],
    ):
        status, *modules = (
            subprocess.check_output([sys.executable, "-c", script, *command], text=True).splitlines()[-1].split()
        )
        assert status == "0"
        assert not {"scipy.signal", "librosa", "hmmlearn", "sklearn", "pandas", "matplotlib", "joblib"} & set(modules)
