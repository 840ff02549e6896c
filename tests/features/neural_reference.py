"""Write what the transformers library makes of some recordings, for test_neural.py.

usage: uv run --no-project --with torch --with transformers --with soundfile neural_reference.py FOLDER
"""

import sys
from pathlib import Path

import numpy as np
import soundfile
import torch
from transformers import Wav2Vec2Config, Wav2Vec2FeatureExtractor, Wav2Vec2Model

folder, recordings = Path(sys.argv[1]), Path(__file__).parents[2] / "src/voicefit/data/demo/test"
torch.manual_seed(0)
torch.set_num_threads(1)
# The multilingual encoders normalise in other places; a small random one stands for them.
small = {
    "hidden_size": 32,
    "num_hidden_layers": 11,
    "num_attention_heads": 2,
    "intermediate_size": 64,
    "conv_dim": [16] * 7,
}
other = Wav2Vec2Model(Wav2Vec2Config(**small, feat_extract_norm="layer", do_stable_layer_norm=True, conv_bias=True))
other.save_pretrained(folder / "other")
for name, model in {"base": Wav2Vec2Model.from_pretrained("facebook/wav2vec2-base-960h"), "other": other}.items():
    found = {}
    for path in sorted(recordings.glob("*.opus"))[:3]:
        samples = Wav2Vec2FeatureExtractor()(soundfile.read(path)[0], sampling_rate=16000, return_tensors="pt")
        with torch.no_grad():
            layers = model.eval()(samples.input_values, output_hidden_states=True).hidden_states
        found[path.name] = np.hstack([layers[layer][0] for layer in (6, 8, 10)])
    np.savez(folder / name, **found)
