from dataclasses import replace

import numpy as np
import pytest

from washa.core import InputError
from washa.data.audio import write_audio
from washa.data.readers import demo_readers
from washa.experiments.ladder import Study
from washa.experiments.panels import load_discussions
from washa.experiments.pitch import Referenced
from washa.indexing.pipeline import Indexer


def test_a_study_finds_the_chair_at_settings_outside_its_grid():
    panel = load_discussions("demo")[1]["studio"][0]
    panel = replace(panel, format=replace(panel.format, turns=9, speakers=(3, 3)))
    study = Study.of({}, {"studio": [panel]}, demo_readers("anchor", speakers=4, phrases=2), thresholds=[0])
    for found in study.clusters([Indexer(threshold=0.1), Indexer(threshold=0, chair_passes=3)]).values():
        assert found[panel][0] == -1


@pytest.mark.parametrize("text", ["", "0.00\n", "0.00 high\n", "0.01 100\n0.00 100\n", "0.00 nan\n"])
def test_a_bad_f0_reference_is_refused_by_name(tmp_path, text):
    write_audio(tmp_path / "a.wav", np.zeros(800))
    (tmp_path / "a.f0").write_text(text)
    with pytest.raises(InputError, match=r"a\.f0"):
        Referenced(tmp_path / "a.wav").render()


def test_an_f0_reference_is_read_at_the_nearest_time(tmp_path):
    write_audio(tmp_path / "a.wav", np.zeros(800))
    (tmp_path / "a.f0").write_text("0.000 0\n0.025 120\n")
    assert Referenced(tmp_path / "a.wav").render().f0_hz.tolist() == [0, 0, 120, 120, 120]
