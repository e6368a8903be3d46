"""Opening a pretrained ONNX speaker model, from a file or from the Hugging Face hub."""

import functools
from collections.abc import Callable
from pathlib import Path

import numpy as np

from washa.core import Floats, InputError
from washa.signal.frames import RATE

FILTERBANKS = 80


@functools.cache
def open_embedding(model: str) -> Callable[[Floats], Floats]:
    """Return a function from samples to a vector. Only a name that starts with ``hf:`` is ever downloaded.

    The model must take mean-subtracted Kaldi filterbanks, shape (batch, frames, 80), as CAM++ and WeSpeaker's do.
    """
    try:
        import kaldi_native_fbank as kaldi
        import onnxruntime
    except ImportError as error:
        raise InputError("--embedding needs more libraries: install washa with its `neural` extra") from error
    path = _download(model) if model.startswith("hf:") else Path(model)
    if not path.is_file():
        raise InputError(f"{model}: no such file; a model on the hub is written hf:OWNER/NAME/FILE")
    settings = onnxruntime.SessionOptions()
    settings.log_severity_level = 4
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, FILTERBANKS

    def embed(samples: Floats) -> Floats:
        fbank = kaldi.OnlineFbank(options)
        samples = np.resize(samples, max(len(samples), RATE // 2))
        fbank.accept_waveform(RATE, (samples * (16_000 / (np.abs(samples).max() + 1e-12))).tolist())
        frames = np.array([fbank.get_frame(number) for number in range(fbank.num_frames_ready)], np.float32)
        return session.run(None, {session.get_inputs()[0].name: (frames - frames.mean(axis=0))[None]})[-1][0]

    try:
        session = onnxruntime.InferenceSession(path, settings, providers=["CPUExecutionProvider"])
        vector = embed(np.random.default_rng(0).standard_normal(RATE))
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise InputError(f"{model}: not an ONNX model that takes (batch, frames, {FILTERBANKS}) filterbanks") from error
    if vector.ndim != 1:
        raise InputError(f"{model}: gives no single vector for a stretch of speech")
    return embed


def _download(model: str) -> Path:
    from huggingface_hub import hf_hub_download

    parts = model.removeprefix("hf:").split("/", 2)
    if len(parts) != 3 or not all(parts):
        raise InputError(f"{model}: a model on the hub is written hf:OWNER/NAME/FILE")
    try:
        return Path(hf_hub_download(f"{parts[0]}/{parts[1]}", parts[2]))
    except (OSError, ValueError) as error:
        raise InputError(f"{model}: could not be downloaded ({str(error).splitlines()[0]})") from error
