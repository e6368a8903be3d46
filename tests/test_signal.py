import librosa
import numpy as np
import pytest
import scipy.fft

from washa.api.pitch import pitch_tracker
from washa.beyond import hearing, salience
from washa.core import InputError, rng_for
from washa.data.synthesizer import Voice, speak
from washa.metrics import gross_errors
from washa.signal import frames, mfcc
from washa.signal.hough import Hough
from washa.signal.noise import add_noise, room_response
from washa.signal.sounds import tone
from washa.signal.speech import speech_power

SPEECH = speak(Voice(), "40719", rng=rng_for(0))
BUZZ = 1 / np.arange(1, 20)


def test_mel_energies_match_librosa():
    samples = add_noise(SPEECH.samples, 20, rng=rng_for(1))
    windows = librosa.util.frame(librosa.effects.preemphasis(samples)[120:], frame_length=400, hop_length=160).T
    power = np.abs(np.fft.rfft((windows - windows.mean(axis=1, keepdims=True)) * np.hamming(400), 512)) ** 2
    expected = power @ librosa.filters.mel(sr=16000, n_fft=512, n_mels=24, htk=True, norm=None).T
    np.testing.assert_allclose(mfcc.mel_energies(samples)[2 : 2 + len(expected)], expected, rtol=2e-3)


@pytest.mark.parametrize("length", [1, 2, 150, 401, 10_241])
def test_frames_are_centred_on_the_grid_and_mirrored_at_the_ends(length):
    samples = rng_for(length).standard_normal(length)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(samples, 200, "reflect"), 400)[:length:160]
    np.testing.assert_allclose(frames.frame_power(samples), windows.var(axis=1), atol=1e-4)


def test_salience_is_its_network_as_trained():
    tracker, count = pitch_tracker("robust"), len(salience.CANDIDATES_HZ)
    samples, reach = add_noise(np.tile(SPEECH.samples, 2), 10, rng=rng_for(1)), tracker.network.reach
    maps = np.pad(salience.spectral_maps(samples), ((0, 0), (10, 10), (0, 0)), mode="edge")
    expected = tracker.network.forward(salience.harmonic_stack(maps))[0, 10 * count - reach : reach - 10 * count]
    np.testing.assert_allclose(tracker.logits(samples).ravel(), expected, atol=1e-3)


def test_features_are_cepstra_and_librosas_deltas():
    features = mfcc.spectral_features(SPEECH.samples)
    cepstra = scipy.fft.dct(np.log(mfcc.mel_energies(SPEECH.samples)), norm="ortho")[:, 1:13]
    assert features.shape == (len(SPEECH.samples) // 160, 25)
    np.testing.assert_allclose(features[:, :12], cepstra, atol=1e-4)
    np.testing.assert_allclose(
        features[:, 12:24], librosa.feature.delta(cepstra, width=5, axis=0, mode="nearest"), atol=1e-4
    )


def test_level_and_offset_do_not_change_features():
    samples = add_noise(SPEECH.samples, 30, rng=rng_for(1))
    for changed in (samples * np.float32(0.01), samples + np.float32(0.3)):
        np.testing.assert_allclose(mfcc.spectral_features(changed), mfcc.spectral_features(samples), atol=0.02)


@pytest.mark.parametrize("length", [1, 2, 159, 161, 800, 16000])
@pytest.mark.parametrize("level", [0, 0.1])
def test_any_length_and_digital_silence_give_finite_values(length, level):
    samples = (level * rng_for(2).standard_normal(length)).astype(np.float32)
    tracks = [pitch_tracker(method).track(samples) for method in ("paper", "robust")]
    for values in (mfcc.spectral_features(samples), *(t.f0_hz for t in tracks), *(t.slope for t in tracks)):
        assert len(values) == -(-length // 160)
        assert np.isfinite(values).all()
    assert level or not any(track.voiced.any() for track in tracks)


@pytest.mark.parametrize(
    ("analyse", "context"),
    [(mfcc.spectral_features, mfcc.CONTEXT), (Hough().lines, Hough().context), (hearing.log_bands, 2)],
)
def test_blocks_give_the_result_of_the_whole(analyse, context):
    samples = add_noise(np.tile(SPEECH.samples, 5), 20, rng=rng_for(3))
    found = frames.blockwise(analyse, np.array_split(samples, 7), context=context)
    np.testing.assert_allclose(found, analyse(samples), atol=2e-2)


def test_accumulator_is_the_sum_along_each_line():
    tracker = Hough()
    cepstra = tracker.cepstra(SPEECH.samples)
    votes = tracker.accumulator(cepstra, 60)
    for row, column in [(0, 30), (4, 50), (7, 11)]:
        along = [cepstra[60 + t, column + round(tracker.slopes[row] / tracker.cell * t)] for t in range(-4, 5)]
        assert votes[row, column] == pytest.approx(np.mean(along), abs=1e-6)


@pytest.mark.parametrize("method", ["paper", "robust"])
@pytest.mark.parametrize("hz", [70, 123, 220, 380])
def test_a_steady_buzz_has_its_pitch(method, hz):
    track = pitch_tracker(method).track(add_noise(tone(np.full(16000, hz), BUZZ), 30, rng=rng_for(4)))
    np.testing.assert_allclose(track.f0_hz[10:-10], hz, rtol=0.02)


@pytest.mark.parametrize("per_frame", [-0.012, 0.012])
def test_the_lines_slope_is_delta_log_f0(per_frame):
    glide = 130 * np.exp(per_frame * (np.arange(6400) / 160 - 20))
    assert np.median(Hough().track(tone(glide, BUZZ)).slope[8:-8]) == pytest.approx(per_frame, rel=0.25)


def test_nine_frames_beat_one_in_noise():
    noisy = add_noise(SPEECH.samples, 0, rng=rng_for(5))
    nine, one = (gross_errors(Hough(window=n).track(noisy).f0_hz, SPEECH.f0_hz).mean() for n in (9, 1))
    assert nine < one / 2


@pytest.mark.parametrize("settings", [{"window": 4}, {"low_hz": 300, "high_hz": 200}, {"band_hz": 1234}])
def test_impossible_tracker_settings_are_refused(settings):
    with pytest.raises(InputError):
        Hough(**settings)


def test_snr_does_not_depend_on_pauses():
    for samples in (SPEECH.samples, np.pad(SPEECH.samples, 80_000)):
        noise = add_noise(samples, 10, rng=rng_for(6)) - samples
        assert 10 * np.log10(speech_power(SPEECH.samples) / noise.var()) == pytest.approx(10, abs=0.1)


def test_a_room_decays_in_its_rt60():
    remaining = np.cumsum(room_response(0.4, rng=rng_for(7))[::-1] ** 2)[::-1]
    assert 10 * np.log10(remaining[160] / remaining[160 + 3200]) == pytest.approx(30, abs=2)


@pytest.mark.parametrize("count", [1, 2, 101, 250])
def test_percentiles_are_numpys(count):
    values, ranks = np.random.default_rng(count).normal(size=count), [0, 5, 50, 98, 100]
    assert frames.percentiles(values, ranks) == pytest.approx(np.percentile(values, ranks))
