"""The default encoders, and the presets that are laid over them."""

from typing import Any

SMALL_TEXT = "sentence-transformers/all-MiniLM-L6-v2"
BERT = "google-bert/bert-base-uncased"
VIT = "google/vit-base-patch32-224-in21k"
CLIP = "openai/clip-vit-base-patch32"
SIGLIP = "google/siglip2-base-patch16-224"

DEFAULTS: dict[str, Any] = {
    "encoders": {
        "text": {"kind": "text", "name": SMALL_TEXT},
        "hashtags": {"kind": "text", "name": SMALL_TEXT},
        "verdict": {"kind": "verdict", "name": "post"},
        "tags": {"kind": "words", "name": SMALL_TEXT},
        "image": {"kind": "image", "name": VIT},
        "audio": {"kind": "speech", "name": "openai/whisper-base"},
        "prosody": {"kind": "prosody"},
        "video": {"kind": "video", "name": "microsoft/resnet-50", "fps": 1},
        "context": {"kind": "turns", "name": SMALL_TEXT},
        "speaker": {"kind": "speaker"},
        "parse": {"kind": "parse"},
        "lexicon": {"kind": "lexicon", "name": SMALL_TEXT},
        "tag_lexicon": {"kind": "lexicon", "name": SMALL_TEXT},
        "regions": {"kind": "regions", "name": "facebook/detr-resnet-50"},
        "pairs": {"kind": "pairs", "name": SIGLIP},
        "caption": {"kind": "caption", "name": "HuggingFaceTB/SmolVLM-256M-Instruct"},
        "face": {"kind": "face", "name": "microsoft/resnet-50", "fps": 2, "pooling": "mean"},
    }
}

_PAPER_TEXT = {"name": BERT, "tune": "all", "pooling": "words", "max_tokens": 77}

# A preset's `models` holds what it asks of particular architectures.
PRESETS: dict[str, dict[str, Any]] = {
    "default": {},
    "tuned": {
        "encoders": {"text": {"name": "intfloat/e5-small-v2", "tune": "adapters"}},
        "train": {"epochs": 3, "encoder_learning_rate": 1.5e-3},
    },
    "paper": {
        "encoders": {"text": _PAPER_TEXT, "hashtags": _PAPER_TEXT, "image": {"tune": "all"}},
        "train": {
            "optimiser": "adam",
            "learning_rate": 2e-5,
            "encoder_learning_rate": 2e-5,
            "weight_decay": 5e-3,
            "schedule": "constant",
            "warmup": 0,
            "clip_norm": None,
            "modality_dropout": 0,
            "monitor": "accuracy",
        },
        "models": {
            "dmmd": {
                "modalities": ["text", "image"],
                "encoders": {"image": {"pooling": "patches"}},
                "model": {"width": 768, "heads": 8, "dropout": 0.4, "edge_rule": "learned"},
            },
            "incrossmgs": {"model": {"width": 768}, "train": {"weight_decay": 1e-5}},
            "cmgcn": {
                "model": {"hidden": 512},
                "train": {"learning_rate": 1e-3, "weight_decay": 1e-5, "patience": 5},
            },
            "hke": {"model": {"dropout": 0.5}, "train": {"epochs": 15}},
            "milnet": {"model": {"width": 768, "heads": 8}},
            "multiview": {
                "encoders": {"text": {"name": CLIP}, "image": {"name": CLIP}},
                "model": {"class_token": True},
                "train": {
                    "optimiser": "adamw",
                    "encoder_learning_rate": 1e-6,
                    "schedule": "linear",
                },
            },
        },
    },
}
