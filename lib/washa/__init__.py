"""washa: a companion to two papers on speaker verification and speaker indexing.

The names below are loaded on first use, so that importing any one part of washa stays quick.
"""

import importlib
from typing import Any

_HOMES = {
    "InputError": "core",
    "PitchTrack": "signal.hough",
    "Turns": "turns",
    "Verdict": "beyond.voices",
    "Voices": "beyond.voices",
    "read_audio": "data.audio",
    "read_turns": "data.turn_files",
    "write_audio": "data.audio",
    "enroll": "api.verification",
    "index": "api.indexing",
    "load_voices": "api.verification",
    "save": "api.common",
    "track_pitch": "api.pitch",
    "train_anchors": "api.indexing",
    "verify": "api.verification",
    "verify_trials": "api.verification",
    "write_index": "api.indexing",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'washa' has no attribute {name!r}")
    return getattr(importlib.import_module(f"washa.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
