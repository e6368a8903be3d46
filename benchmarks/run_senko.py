"""Diarize 16 kHz WAV files with senko, in the peers' environment: ``run_senko.py OUT_DIR WAV...``.

Each result is stored under a digest of its audio and senko's version, so an interrupted comparison resumes.
"""

import hashlib
import json
import sys
from importlib.metadata import version
from pathlib import Path

import senko

out = Path(sys.argv[1])
out.mkdir(parents=True, exist_ok=True)
diarizer = senko.Diarizer(device="cpu", warmup=False)
for name in sys.argv[2:]:
    stored = out / f"{version('senko')}-{hashlib.sha256(Path(name).read_bytes()).hexdigest()[:24]}.json"
    if not stored.exists():
        found = diarizer.diarize(name) or {"merged_segments": []}
        stored.write_text(json.dumps([(s["start"], s["end"], s["speaker"]) for s in found["merged_segments"]]))
    print(stored, flush=True)
