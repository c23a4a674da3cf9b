"""Made-up corpora in the published layouts, with scripted labels."""

import io
import json
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq

HUB_SPLITS = ("train", "validation", "test")


def transcripts():
    line = {"speaker": "ANN", "context": ["Hello."], "context_speakers": ["BO"], "show": "FRIENDS"}
    lines = {"1_1": {**line, "utterance": "Oh good.", "sarcasm": True}}
    lines["2_2"] = {**line, "utterance": "Fine.", "sarcasm": False, "show": "BBT"}
    return json.dumps(lines, indent=4).encode()


def zipped(members):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data)
    return content.getvalue()


def clips_archive():
    return zipped(
        {
            "utterances_final/1_1.mp4": b"utterance",
            "context_final/1_1_c.mp4": b"context",
            "__MACOSX/utterances_final/._2_2.mp4": b"clutter",
            "__MACOSX/utterances_final/2_2.mp4": b"clutter",
        }
    )


def hub_shards():
    shards = {}
    for number, split in enumerate(HUB_SPLITS):
        row = {
            "image": {"bytes": split.encode(), "path": None},
            "text": f"a {split} post",
            "label": number % 2,
            "id": f"86290261992850637{number}",
        }
        content = io.BytesIO()
        pq.write_table(pa.Table.from_pylist([row]), content)
        shards[f"mmsd-v2/{split}-00000-of-00001.parquet"] = content.getvalue()
    return shards


def lay_out(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
