"""Write a set of sentence embeddings for the comparison with peers.

usage: make_embeddings.py WORDNET_DIR OUT_DIR
needs: pip install numpy onnxruntime "tokenizers<1" huggingface_hub

The rows are all-MiniLM-L6-v2 embeddings (384 columns, length 1) of WordNet's noun definitions.
Debian's wordnet-base installs WordNet in /usr/share/wordnet.
"""

import sys
from pathlib import Path

import numpy as np
import onnxruntime
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from tokenizers import Tokenizer

MODEL = "Xenova/all-MiniLM-L6-v2"
QUERIES = 5000
BATCH = 128


def definitions(wordnet: Path) -> list[str]:
    """The distinct definitions of nouns, shortest first so that batches need little padding."""
    lines = (wordnet / "data.noun").read_text().splitlines()
    found = {line.split(" | ")[1].split(";")[0].strip() for line in lines if " | " in line}
    return sorted(found, key=lambda text: (len(text), text))


def embed(texts: list[str]) -> NDArray[np.float32]:
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.enable_padding()
    model = onnxruntime.InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))
    batches = []
    for first in range(0, len(texts), BATCH):
        tokens = tokenizer.encode_batch(texts[first : first + BATCH])
        ids = np.array([text.ids for text in tokens])
        mask = np.array([text.attention_mask for text in tokens])
        feed = {"input_ids": ids, "attention_mask": mask, "token_type_ids": np.zeros_like(ids)}
        batches.append((model.run(None, feed)[0] * mask[..., None]).sum(axis=1))
    rows = np.vstack(batches)
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True), dtype=np.float32)


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    wordnet, out = map(Path, sys.argv[1:])
    rows = np.random.default_rng(0).permutation(embed(definitions(wordnet)))
    np.save(out / "minilm.query.npy", rows[:QUERIES])
    np.save(out / "minilm.base.npy", rows[QUERIES:])
