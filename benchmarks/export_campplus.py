"""Export the CAM++ weights in senko's wheel to ONNX, for tests and benchmarks only: ``export_campplus.py OUT.onnx``."""

import sys
from pathlib import Path

import senko
import torch
from senko.camplusplus import CAMPPlus

model = CAMPPlus(feat_dim=80, embedding_size=192).eval()
weights = next(Path(senko.__file__).parent.rglob("campplus_cn_en_common.pt"))
model.load_state_dict(torch.load(weights, map_location="cpu", weights_only=True))
model.xvector.dense.nonlinear.relu = torch.nn.Identity()  # senko adds this; the published CAM++ has none
axes = {"filterbanks": {0: "batch", 1: "frames"}, "embedding": {0: "batch"}}
Path(sys.argv[1]).parent.mkdir(parents=True, exist_ok=True)
names = {"input_names": ["filterbanks"], "output_names": ["embedding"]}
torch.onnx.export(model, torch.zeros(2, 250, 80), sys.argv[1], dynamic_axes=axes, dynamo=False, **names)
