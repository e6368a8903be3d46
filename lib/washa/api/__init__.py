"""washa on your own recordings. A method's name picks its stages here, and goes no further down."""

from washa.api.common import save
from washa.api.indexing import index, train_anchors, write_index
from washa.api.pitch import track_pitch
from washa.api.verification import enroll, load_voices, verify, verify_trials

__all__ = [
    "enroll",
    "index",
    "load_voices",
    "save",
    "track_pitch",
    "train_anchors",
    "verify",
    "verify_trials",
    "write_index",
]
