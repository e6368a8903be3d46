"""Checks on real speech, held to the figures in ``fixtures/real_speech.json``. They need WASHA_DATA.

After a deliberate change, run them with WASHA_STORE=1 to store the new figures.
"""

import json
import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import washa as api
from washa.api.pitch import pitch_tracker
from washa.core import rng_for
from washa.data import manifest
from washa.data.audio import write_audio
from washa.data.digits import load_digits
from washa.data.noises import RECORDED, noisy, recorded_clips
from washa.data.readers import open_anchors, open_readers
from washa.data.tables import write_table
from washa.data.turn_files import read_turns
from washa.experiments.open_questions import paper_in
from washa.experiments.panels import HALL, assemble, real_talk
from washa.experiments.pitch import load_pitch_corpus, pitch_errors
from washa.experiments.raw_audio import pooled_der
from washa.experiments.rotations import Experiment, Rotation
from washa.metrics import diarization_error
from washa.signal.sounds import random_sound
from washa.verification.settings import PRESETS

STORED = Path(__file__).with_name("fixtures") / "real_speech.json"


def held_to(name, found, *, tolerance):
    stored = json.loads(STORED.read_text())
    if os.environ.get("WASHA_STORE"):
        stored[name] = {key: round(float(value), 2) for key, value in found.items()}
        STORED.write_text(json.dumps(stored, indent=2) + "\n")
    assert found == pytest.approx(stored[name], abs=tolerance)


def test_no_speaker_or_recording_crosses_a_split(real_speech):
    real_speech("arabic-digits")
    corpus = load_digits("open")
    assert len({speaker for group in corpus.groups.values() for speaker in group}) == 30
    tokens = {
        role: {t for u in corpus.utterances if u.role == role for t in u.source.tokens} for role in ("train", "test")
    }
    assert (len(tokens["train"]), len(tokens["test"]), tokens["train"] & tokens["test"]) == (1800, 1200, set())
    assert all(token.name[6:8] == u.speaker for u in corpus.utterances for token in u.source.tokens)

    real_speech("librispeech-anchors")
    elsewhere = [
        manifest.split(name, part)
        for name in ("librispeech-anchors", "librispeech-test-clean")
        for part in manifest.entry(name)["splits"]
    ]
    assert len(open_anchors().speakers) == 231
    assert not set(open_anchors().speakers) & set().union(*elsewhere)

    parts, ami = ("development", "evaluation"), real_speech("ami-excerpts")
    people = [
        {s for name in manifest.split("ami-excerpts", part) for s in read_turns(ami / f"{name}.rttm").speakers}
        for part in parts
    ]
    clips = [path.name.split("-") for path in real_speech("esc10-noise").glob("*/*.ogg")]
    sources = [{source for fold, source, _ in clips if fold in manifest.split("esc10-noise", part)} for part in parts]
    assert not people[0] & people[1]
    assert not sources[0] & sources[1]


def test_f0_in_noise(real_speech):
    real_speech("arctic-pitch")
    corpus, trackers = (
        load_pitch_corpus("open", parts=["development", "evaluation"]),
        {m: pitch_tracker(m) for m in ("paper", "robust")},
    )
    errors = {
        f"{m} {noise}": e.value
        for noise in ("white", "chainsaw")
        for (m, _), e in pitch_errors(corpus, trackers, [0], noise=noise).items()
    }
    assert errors["paper white"] <= 6
    held_to("gross F0 error at 0 dB", errors, tolerance=0.3)


def test_a_reduced_verification_experiment(real_speech):
    real_speech("arabic-digits")
    experiment = Experiment(load_digits("open", test_strings=10), PRESETS["paper"])
    eers = {
        f"{name} {snr} dB": eer.value
        for snr in (30, 10)
        for name, eer in paper_in(experiment, snr, [Rotation(*"BCA")]).items()
    }
    assert eers["paper 10 dB"] < eers["S-HMM 10 dB"]
    held_to("EER, one rotation", eers, tolerance=1.0)


@pytest.mark.parametrize("method", ["paper", "robust"])
def test_enrolled_voices_keep_out_strangers_and_noise(real_speech, tmp_path, method):
    real_speech("arabic-digits")
    corpus = load_digits("open", test_strings=6)
    for name, speakers in (("enrolled", corpus.groups["A"][:5]), ("background", corpus.groups["B"])):
        phrases = corpus.select("train", speakers)
        for phrase in phrases:
            write_audio(tmp_path / f"{phrase.name}.wav", phrase.source.render().samples)
        write_table(
            tmp_path / f"{name}.csv",
            ["path", "speaker", "text"],
            [(f"{u.name}.wav", u.speaker, " ".join(u.words)) for u in phrases],
        )
    voices = api.enroll(tmp_path / "enrolled.csv", background=tmp_path / "background.csv", method=method)

    def accepted(samples):
        return [
            verdict.decision == "accept"
            for verdict in voices.judge(samples, [voices.request(name) for name in voices.names])
        ]

    tested = corpus.select("test", corpus.groups["A"])
    is_target = np.array([[u.speaker == name for name in voices.names] for u in tested])
    for noise, snr_db in [("white", 40), ("white", 5), ("babble", 10), *((kind, 10) for kind in RECORDED[2:])]:
        decisions = np.array(
            [
                accepted(noisy(u.source.render().samples, noise, snr_db, rng_for(u.name), part="development"))
                for u in tested
            ]
        )
        assert decisions[~is_target].mean() <= 0.015
        assert snr_db < 40 or decisions[is_target].mean() >= 0.85
        assert method == "paper" or noise not in RECORDED or decisions[is_target].mean() >= 0.5
    sounds = [clip for _, clip in recorded_clips("esc10-noise", "evaluation")] + [
        random_sound(40000, rng_for(n)) for n in range(40)
    ]
    assert not np.any([accepted(sound) for sound in sounds])


def test_the_indexing_notebooks_on_the_small_part(real_speech, washa, tmp_path):
    folder = real_speech("librispeech-test-clean-part")
    status, _, message = washa(
        "run", "04", "05", "--data", "open", "--set", f"readers_folder={folder}", "--set", "panels=1", "--out", tmp_path
    )
    assert status == 0, message
    tables = pd.concat(
        [pd.read_csv(tmp_path / "tables" / name, index_col=0) for name in ("04_ladder.csv", "05_result.csv")]
    )
    held_to("accuracy on one small studio and one hall panel", tables.mean(axis=1).to_dict(), tolerance=4)


def test_indexing_raw_audio(real_speech):
    real_speech("ami-excerpts")
    sets = {
        "AMI": real_talk("ami-excerpts", "development"),
        "hall": assemble(open_readers(real_speech("librispeech-test-clean-part").name), HALL, 1),
    }
    ders = {
        kind: pooled_der([(truth, api.index(samples)) for samples, truth in (d.load() for d in part)]).value
        for kind, part in sets.items()
    }
    held_to("DER with nothing given", ders, tolerance=3)


def test_a_monologue_has_one_speaker(real_speech):
    readers = open_readers(real_speech("librispeech-test-clean-part").name)
    talks = (
        np.concatenate([source.render().samples for source in sources[:5]]) for sources in readers.sources.values()
    )
    assert [len(api.index(talk).speakers) for talk in talks].count(1) == 10


def test_a_very_quiet_recording_is_indexed_alike(real_speech):
    samples = assemble(open_readers(real_speech("librispeech-test-clean-part").name), HALL, 1)[0].load()[0]
    assert diarization_error(api.index(samples), api.index(samples * 0.001)).rate < 0.02
