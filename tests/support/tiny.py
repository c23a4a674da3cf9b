"""Tiny random encoders and a made-up task, for tests that need no pretrained model."""

import json
import random
import string

import numpy as np
from PIL import Image

from deadpan import Sample

PRAISE = ["love", "great", "wonderful", "thanks"]
PLAIN = ["report", "meeting", "table", "window"]
FILLER = ["the", "a", "day", "rain", "train", "today", "so", "again", "what", "my", "late", "sun"]
TAGS = ["storm", "screen", "dog", "beach", "sky", "person", "food"]


def make_text_encoder(folder):
    import torch
    from transformers import BertConfig, BertModel, BertTokenizer

    letters = string.ascii_lowercase + string.digits
    words = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *PRAISE, *PLAIN, *FILLER, *TAGS]
    words = dict.fromkeys([*words, *letters, *string.punctuation, *(f"##{c}" for c in letters)])
    BertTokenizer(vocab={word: index for index, word in enumerate(words)}).save_pretrained(folder)
    torch.manual_seed(0)
    sizes = {"num_hidden_layers": 2, "num_attention_heads": 2, "intermediate_size": 32}
    model = BertModel(BertConfig(vocab_size=len(words), hidden_size=32, **sizes))
    model.embeddings.word_embeddings.weight.data *= 10  # or the positions drown the words
    model.save_pretrained(folder)
    return str(folder)


def make_image_encoder(folder):
    import torch
    from transformers import ViTConfig, ViTModel

    torch.manual_seed(0)
    sizes = {"num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 32}
    ViTModel(ViTConfig(hidden_size=16, image_size=32, patch_size=16, **sizes)).save_pretrained(
        folder
    )
    (folder / "preprocessor_config.json").write_text(json.dumps({"size": 32}))
    return str(folder)


def picture(red, seed=0):
    pixels = np.random.default_rng(seed).integers(0, 80, (40, 48, 3), dtype=np.uint8)
    pixels[..., 0 if red else 2] += 170
    return Image.fromarray(pixels)


def posts(count, seed=0, pictures=False):
    """Scripted labels: sarcastic posts hold a word of praise, mostly with a red, stormy picture."""
    draw, samples = random.Random(seed), []
    labels = draw.sample([index % 2 for index in range(count)], count)
    for index, label in enumerate(labels):
        words = [
            *draw.choices(FILLER, k=draw.randint(2, 7)),
            draw.choice(PRAISE if label else PLAIN),
        ]
        draw.shuffle(words)
        stormy = bool(label) != (draw.random() < 0.15)
        tags = ["storm" if stormy else "beach", *draw.sample(["screen", "dog", "sky", "food"], 2)]
        image = picture(stormy, seed + index) if pictures else None
        samples.append(Sample(" ".join(words), image, tags, label=label, id=str(index)))
    return samples
