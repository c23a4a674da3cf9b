"""The jobs of `speed.py`. Each imports only what it needs, so that its memory is its own."""

import json
import sys
import time
from pathlib import Path

ROBERTA = "FacebookAI/roberta-base"


def timed(work) -> dict:
    started = time.perf_counter()
    work()
    return {"seconds": time.perf_counter() - started}


def our_texts(texts, pictures, model):
    from deadpan import Detector, Sample
    from deadpan.encoders.pretrained import folder_of

    detector = Detector.load(model)
    figures = timed(lambda: list(detector.predict_many(texts)))
    preparer = detector.engine.preparers["text"]
    shape = json.loads((folder_of(preparer.config) / "config.json").read_text())
    width, layers = shape["hidden_size"], preparer.config.layers or shape["num_hidden_layers"]
    weights = layers * (4 * width**2 + 2 * width * shape["intermediate_size"])
    tokens = sum(len(preparer.prepare(Sample(text))["ids"]) for text in texts)
    return figures | {"gigaoperations": 2 * weights * tokens / 1e9}


def roberta_pipeline():
    """Its head is untrained, which changes no timing."""
    from transformers import pipeline
    from transformers.utils import logging

    from deadpan.encoders.pretrained import fetch

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    return pipeline("text-classification", str(fetch(ROBERTA)), device="cpu")


def roberta_texts(texts, pictures, model):
    classify = roberta_pipeline()
    return timed(lambda: classify(texts, batch_size=32, truncation=True))


def roberta_once(texts, pictures, model):
    return timed(lambda: roberta_pipeline()("what a gorgeous day"))


def our_posts(texts, pictures, model):
    from PIL import Image

    from deadpan import Detector, Sample

    detector = Detector.load(model)
    detector.predict(image=Image.new("RGB", (64, 64)))  # the tagger loads at the first picture
    return timed(lambda: list(detector.predict_many(map(Sample, texts, pictures))))


def research_posts(texts, pictures, model):
    import torch
    from PIL import Image

    from deadpan.config import BERT, VIT
    from deadpan.encoders.pretrained import fetch, load

    bert, vit = (load("AutoModel", fetch(name)) for name in (BERT, VIT))
    tokenise, frame = load("AutoTokenizer", fetch(BERT)), load("ViTImageProcessorPil", fetch(VIT))

    @torch.no_grad()
    def score():
        for start in range(0, len(pictures), 32):
            batch = [Image.open(path).convert("RGB") for path in pictures[start : start + 32]]
            words = texts[start : start + len(batch)]
            bert(
                **tokenise(
                    words, padding="max_length", max_length=77, truncation=True, return_tensors="pt"
                )
            )
            vit(**frame(batch, return_tensors="pt"))

    return timed(score)


def matrix_product(texts, pictures, model):
    import torch

    matrix = torch.randn(2048, 2048)
    best = min(timed(lambda: matrix @ matrix)["seconds"] for _ in range(5))
    return {"gflops": 2 * 2048**3 / best / 1e9}


if __name__ == "__main__":
    name, inputs, model = sys.argv[1:]
    print(json.dumps(globals()[name](**json.loads(Path(inputs).read_text()), model=model)))
