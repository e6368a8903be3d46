"""Rebuild the packaged models: ``python -m washa.models.recipes [NAME...]``. All of them take about four hours."""

import functools
import sys
from collections.abc import Callable

import torch

from washa.beyond.layers import Network
from washa.beyond.talker import Talker
from washa.core import choose
from washa.data import stored
from washa.data.readers import open_anchors
from washa.experiments.ladder import anchor_bank
from washa.indexing.anchors import AnchorTraining
from washa.models import FOLDER
from washa.models.recipes import discussions, material, merging, pitch, speaker, speech, talker

talkers, word_sayers = functools.cache(material.talkers), functools.cache(material.word_sayers)


def _merge_rule() -> object:
    detector, network = stored.load(Network, FOLDER / "speech.npz"), stored.load(Talker, FOLDER / "talker.npz")
    # The network tells the voices that it has learnt apart too easily. So a copy forgets some, and hears the panels.
    others = material.talkers(material.all_but_strangers) + material.volunteers(material.all_but_strangers)
    stand_in = talker.practised(network, others, word_sayers(), steps=4000)
    return merging.train_merge_rule(discussions.weighted_discussions(), detector, stand_in)


RECIPES: dict[str, Callable[[], object]] = {
    "anchors": lambda: anchor_bank(open_anchors(), AnchorTraining()),
    "salience": pitch.train_salience,
    "speech": lambda: speech.train_speech_detector(talkers() + word_sayers()),
    "speaker": lambda: speaker.train_speaker_network(talkers(), word_sayers()),
    "talker": lambda: talker.train_talker(talkers(), material.volunteers(), word_sayers()),
    "merging": _merge_rule,  # last, because it is fitted to `speech` and `talker`
}

torch.set_num_threads(1)  # the result then does not depend on the number of cores
for name, recipe in {name: choose("model", name, RECIPES) for name in sys.argv[1:] or RECIPES}.items():
    print(f"Building {name}", flush=True)
    stored.save(recipe(), FOLDER / f"{name}.npz")
