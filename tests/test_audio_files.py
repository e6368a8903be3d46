import av
import numpy as np
import pytest
import soundfile
import soxr

from washa.core import InputError, rng_for
from washa.data.audio import read_audio
from washa.data.synthesizer import Voice, speak

SAMPLES = speak(Voice(), "4071", rng=rng_for(0)).samples


def agreement(found, expected=SAMPLES):
    """The correlation with the original, which any shift in time would destroy."""
    assert abs(len(found) - len(expected)) < 1600
    n = min(len(found), len(expected))
    return np.corrcoef(found[:n], expected[:n])[0, 1]


def encode(path, codec, rate, *, video=False, late_s=0):
    with av.open(str(path), "w") as container:
        sound = container.add_stream(codec, rate=rate, layout="mono")
        if video:
            picture = container.add_stream("mpeg4", rate=5, width=32, height=32)
            container.mux(
                picture.encode(av.VideoFrame.from_ndarray(np.zeros((32, 32, 3), np.uint8))) + picture.encode(None)
            )
        frame = av.AudioFrame.from_ndarray(soxr.resample(SAMPLES, 16000, rate)[None], format="fltp", layout="mono")
        frame.rate, frame.pts = rate, late_s * rate
        container.mux(sound.encode(frame) + sound.encode(None))
    return path


@pytest.mark.parametrize(
    ("name", "subtype", "rate"),
    [
        *(("a.wav", subtype, 16000) for subtype in ("PCM_U8", "PCM_16", "PCM_24", "PCM_32", "FLOAT", "DOUBLE", "ULAW")),
        *(("a.wav", "PCM_16", rate) for rate in (8000, 22050, 44100, 96000)),
        ("a.flac", "PCM_24", 48000),
        ("a.ogg", "VORBIS", 44100),
        ("会議 é:1.WAV", "PCM_16", 16000),
    ],
)
def test_formats_and_rates_give_the_same_samples(tmp_path, name, subtype, rate):
    soundfile.write(tmp_path / name, soxr.resample(SAMPLES, 16000, rate), rate, subtype)
    found = read_audio(tmp_path / name)
    assert agreement(found) > 0.98
    assert found.std() == pytest.approx(SAMPLES.std(), rel=0.05)


@pytest.mark.parametrize(
    ("name", "codec", "rate"),
    [("a.mp3", "mp3", 44100), ("a.m4a", "aac", 44100), ("a.opus", "libopus", 48000), ("a.webm", "libopus", 48000)],
)
def test_lossy_formats(tmp_path, name, codec, rate):
    assert agreement(read_audio(encode(tmp_path / name, codec, rate))) > 0.95


def test_a_videos_sound_keeps_its_late_start(tmp_path):
    found = read_audio(encode(tmp_path / "a.mkv", "flac", 16000, video=True, late_s=1))
    assert agreement(found, np.pad(SAMPLES, (16000, 0))) > 0.99


def test_joined_mp3_files_are_read_whole(tmp_path):
    parts = [encode(tmp_path / f"{rate}.mp3", "mp3", rate).read_bytes() for rate in (44100, 22050)]
    (tmp_path / "joined.mp3").write_bytes(b"".join(parts))
    assert len(read_audio(tmp_path / "joined.mp3")) == pytest.approx(2 * len(SAMPLES), rel=0.08)


@pytest.mark.parametrize("gains", [(1, 1), (1, 0), (0, 1), (1, -1), (1, -0.9), (0, 0, 1, 0, -1, 0, 0, 1)])
def test_channels_never_cancel(tmp_path, gains):
    soundfile.write(tmp_path / "a.wav", SAMPLES[:, None] * gains, 16000)
    found = read_audio(tmp_path / "a.wav")
    assert abs(agreement(found)) > 0.999
    assert found.std() > SAMPLES.std() / 4


def test_two_people_on_two_channels_are_both_kept(tmp_path):
    soundfile.write(
        tmp_path / "a.wav",
        np.column_stack([np.pad(SAMPLES, (0, len(SAMPLES))), np.pad(SAMPLES, (len(SAMPLES), 0))]),
        16000,
    )
    assert agreement(read_audio(tmp_path / "a.wav"), np.tile(SAMPLES, 2)) > 0.999


@pytest.mark.parametrize(
    "fault", ["missing", "folder", "empty", "header", "text", "nan", "no samples", "no sound", "playlist"]
)
def test_what_is_not_audio_is_named(tmp_path, fault):
    path, good = tmp_path / "bad.wav", tmp_path / "good.wav"
    soundfile.write(good, SAMPLES, 16000)
    contents = {
        "empty": b"",
        "header": good.read_bytes()[:20],
        "text": b"path,speaker\n" * 50,
        "no sound": b"P5 1 1 255 x",
        "playlist": b"ffconcat version 1.0\nfile good.wav\n",
    }
    if fault in contents:
        path.write_bytes(contents[fault])
    elif fault == "folder":
        path.mkdir()
    elif fault != "missing":
        soundfile.write(path, np.append(SAMPLES, np.nan) if fault == "nan" else [], 16000, "FLOAT")
    with pytest.raises(InputError, match=r"bad\.wav: "):
        read_audio(path)


def test_more_than_a_day_is_refused_from_the_header(tmp_path):
    soundfile.write(tmp_path / "long.wav", np.zeros(25 * 3600), 1)
    with pytest.raises(InputError, match="limit of 24 hours"):
        read_audio(tmp_path / "long.wav")
