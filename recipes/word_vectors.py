"""Rebuild the word vectors by which `summarise` finds themes."""

from collections import defaultdict

import numpy as np
import safetensors.numpy
import torch
from transformers import AutoModel, AutoTokenizer

from deadpan.apps.summarise.terms import FORMAT_VERSION, MEANINGS, terms_of, unit
from deadpan.predictor import chunked

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
_WIDTH = 96


def main() -> None:
    tokenizer, model = AutoTokenizer.from_pretrained(ENCODER), AutoModel.from_pretrained(ENCODER)
    words = sorted(w for w in tokenizer.vocab if w.isascii() and w.isalpha() and terms_of(w))
    with torch.no_grad():
        batches = (tokenizer(chunk, return_tensors="pt") for chunk in chunked(words))
        vectors = unit(torch.cat([model(**b).last_hidden_state.mean(1) for b in batches]).numpy())
    vectors -= vectors.mean(axis=0)
    vectors = unit(vectors @ np.linalg.eigh(vectors.T @ vectors)[1][:, -_WIDTH:])
    by_stem = defaultdict(list)
    for word, vector in zip(words, vectors, strict=True):
        by_stem[next(iter(terms_of(word)))].append(vector)
    means = np.array([np.mean(each, axis=0) for each in by_stem.values()])
    rounded = (127 * means / np.abs(means).max(axis=1, keepdims=True)).round().astype(np.int8)
    about = {"format_version": str(FORMAT_VERSION), "source": ENCODER, "stems": " ".join(by_stem)}
    MEANINGS.write_bytes(safetensors.numpy.save({"vectors": rounded}, about))


if __name__ == "__main__":
    main()
