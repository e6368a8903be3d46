"""Opening pretrained ONNX models. Only a name that starts with ``hf:`` is ever downloaded, from Hugging Face."""

import functools
import importlib
from collections.abc import Callable
from pathlib import Path
from types import ModuleType

import numpy as np
import scipy.special

from washa.core import Floats, InputError
from washa.signal.frames import RATE

FILTERBANKS = 80


@functools.cache
def open_embedding(model: str) -> Callable[[Floats], Floats]:
    """Return a function from samples to a vector.

    The model must take mean-subtracted Kaldi filterbanks, shape (batch, frames, 80), as CAM++ and WeSpeaker's do.
    """
    run, vector = _open(model, np.ones((100, FILTERBANKS)), f"(batch, frames, {FILTERBANKS}) filterbanks")
    if vector.ndim != 1:
        raise InputError(f"{model}: gives no single vector for a stretch of speech")
    kaldi = _neural("kaldi_native_fbank")
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, FILTERBANKS

    def embed(samples: Floats) -> Floats:
        fbank = kaldi.OnlineFbank(options)
        samples = np.resize(samples, max(len(samples), RATE // 2))
        fbank.accept_waveform(RATE, (samples * (16_000 / (np.abs(samples).max() + 1e-12))).tolist())
        frames = np.array([fbank.get_frame(number) for number in range(fbank.num_frames_ready)], np.float32)
        return run(frames - frames.mean(axis=0))

    return embed


@functools.cache
def open_segmentation(model: str) -> Callable[[Floats], Floats]:
    """Return a function from samples to the chances of speech and of overlap, shape (the model's frames, 2).

    The model must be laid out as pyannote's segmentation-3.0 is: it takes (batch, 1, samples), and scores each frame
    for nobody, for each of three speakers, and for each pair of them.
    """
    run, scores = _open(model, np.zeros((1, 10 * RATE)), "(batch, 1, samples) audio")
    if scores.shape[1:] != (7,):
        raise InputError(f"{model}: does not give seven scores a frame, as pyannote's segmentation-3.0 does")

    def segment(samples: Floats) -> Floats:
        chances = scipy.special.softmax(run(samples[None] / (np.abs(samples).max() + 1e-12)), axis=1)
        return np.column_stack([1 - chances[:, 0], chances[:, 4:].sum(axis=1)])

    return segment


def _neural(library: str) -> ModuleType:
    try:
        return importlib.import_module(library)
    except ImportError as error:
        raise InputError("a pretrained model needs more libraries: install washa with its `neural` extra") from error


def _open(model: str, example: Floats, takes: str) -> tuple[Callable[[Floats], Floats], Floats]:
    """Return a function that runs a model on one input, and what it gives for an ``example``."""
    onnxruntime = _neural("onnxruntime")
    path = _download(model) if model.startswith("hf:") else Path(model)
    if not path.is_file():
        raise InputError(f"{model}: no such file; a model on the hub is written hf:OWNER/NAME/FILE")
    settings = onnxruntime.SessionOptions()
    settings.log_severity_level = 4

    def run(inputs: Floats) -> Floats:
        return session.run(None, {session.get_inputs()[0].name: inputs.astype(np.float32)[None]})[-1][0]

    try:
        session = onnxruntime.InferenceSession(path, settings, providers=["CPUExecutionProvider"])
        return run, run(example)
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise InputError(f"{model}: not an ONNX model that takes {takes}") from error


def _download(model: str) -> Path:
    hub, parts = _neural("huggingface_hub"), model.removeprefix("hf:").split("/", 2)
    if len(parts) != 3 or not all(parts):
        raise InputError(f"{model}: a model on the hub is written hf:OWNER/NAME/FILE")
    try:
        return Path(hub.hf_hub_download(f"{parts[0]}/{parts[1]}", parts[2]))
    except (OSError, ValueError) as error:
        raise InputError(f"{model}: could not be downloaded ({str(error).splitlines()[0]})") from error
