"""The jobs of `speed.py`. Each imports only what it needs, so that its memory is its own."""

import json
import sys
import time
from pathlib import Path

ROBERTA = "FacebookAI/roberta-base"


def timed(work) -> dict:
    started = time.perf_counter()
    work()
    return {"work_seconds": time.perf_counter() - started}


def roberta_pipeline():
    """Its head is untrained, which changes no timing."""
    from transformers import pipeline
    from transformers.utils import logging

    from deadpan.store.downloads import fetch

    logging.set_verbosity_error()
    logging.disable_progress_bar()
    return pipeline("text-classification", str(fetch(ROBERTA)), device="cpu")


def roberta_texts(texts, pictures):
    classify = roberta_pipeline()
    return timed(lambda: classify(texts, batch_size=32, truncation=True))


def roberta_once(texts, pictures):
    return timed(lambda: roberta_pipeline()("what a gorgeous day"))


def our_posts(texts, pictures, ocr=False):
    from PIL import Image

    from deadpan import Detector, Sample

    detector = Detector.load("post", ocr=ocr)
    detector.predict(image=Image.new("RGB", (64, 64)))  # the tagger loads at the first picture
    return timed(lambda: list(detector.predict_many([*map(Sample, texts, pictures)])))


def our_posts_read(texts, pictures):
    return our_posts(texts, pictures, ocr=True)


def research_posts(texts, pictures):
    import torch
    from PIL import Image

    from deadpan.config.presets import BERT, VIT
    from deadpan.encoders.pretrained import load
    from deadpan.store.downloads import fetch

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


if __name__ == "__main__":
    name, inputs = sys.argv[1:]
    print(json.dumps(globals()[name](**json.loads(Path(inputs).read_text()))))
