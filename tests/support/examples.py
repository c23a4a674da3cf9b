"""Runs the examples of a manual, in a folder that has the files which they name."""

import json
import random
import re
import shlex
import shutil
import sys
from pathlib import Path

import typer

from deadpan.cli.main import build_app, main
from deadpan.io.tables import open_table, write_table
from recipes.twins import read_cases
from tests.support.media import tone, write_sound, write_video

ROOT = Path(__file__).parents[2]
# These serve for ever, need another machine or a public corpus, or take minutes. Other tests run
# their like, and here the command must only accept them.
_ONLY_PARSED = re.compile(
    r"\b(serve|annotate|reproduce|data get|push)\b|OWNER/|llm:|--cluster|--search|--seeds"
    r"|^review(?!.* -o )"
    r"|\.\./shared|DATA|glove|gated|clips\.csv|clip\.mp4|episode\.mkv|sitcom|post-large|theirs"
)
_NOT_INSTALLED = re.compile(r"pyspark|dask_jobqueue")


def write_example_files(folder):
    shutil.copytree(ROOT / "examples", folder / "examples")
    (folder / "recipes").mkdir()
    shutil.copy(ROOT / "recipes" / "behaviour.tsv", folder / "recipes")
    pairs, draw = read_cases(ROOT / "recipes/data/behaviour/fact.txt", "")[:120], random.Random(0)
    rows = [
        {"text": side.text, "label": side.label, "product": draw.choice("ABC")}
        | {"created_at": f"2024-03-{draw.randint(1, 28):02}", "stars": draw.randint(1, 5)}
        for pair in pairs
        for side in pair
    ]
    for name in ("posts.csv", "labelled.csv", "posts.xlsx", "posts.parquet"):
        write_table(folder / name, ["text", "label"], rows[:60])
    write_table(folder / "other.csv", ["text", "label"], rows[60:100])
    for name in ("export.jsonl", "exports/a.jsonl", "archive/2024/b.jsonl"):
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        lines = (json.dumps({key: row[key] for key in row if key != "label"}) for row in rows)
        (folder / name).write_text("\n".join(lines))
    shutil.copytree(ROOT / "examples", folder / "clips", ignore=shutil.ignore_patterns("*.csv"))
    (folder / "chat.txt").write_text("".join(f"3/25/24, 9:0{n} - Ann: So late\n" for n in (1, 2)))
    write_sound(folder / "line.wav", tone(1))
    write_video(folder / "episode.mp4", 2, sound=tone(2))
    (folder / "episode.srt").write_text("1\n00:00:00,200 --> 00:00:01,500\nOh, great.\n")
    reviews = [row.cells for row in open_table(ROOT / "examples" / "labelled.csv")]
    return {row["text"]: row["label"] for row in (*rows, *reviews)}


def blocks_of(page):
    return re.findall(r"^```(sh|python)\n(.*?)^```", page.read_text("utf-8"), re.M | re.S)


def run_page(blocks, labels, slow=()):
    """Each block is [language, code]. A page's Python blocks share their names.

    A command that has one of the words in `slow` is only parsed.
    """
    names = {}
    if tokens := sys.modules.get("spacy.tokens"):  # another page may have set it
        tokens.Doc.set_extension("sarcasm", default=None, force=True)
        tokens.Doc.remove_extension("sarcasm")
    for language, code in blocks:
        if language == "python" and not _NOT_INSTALLED.search(code):
            exec(code, names)
        for line in code.replace("\\\n", " ").splitlines() if language == "sh" else ():
            words = shlex.split(line, comments=True)
            if "deadpan" in words and words[0] != "docker":
                run_command(words[words.index("deadpan") + 1 :], labels, slow)


def run_command(arguments, labels, slow):
    if _ONLY_PARSED.search(" ".join(arguments)) or {*slow} & {*arguments}:
        command = typer.main.get_command(build_app())
        while hasattr(command, "commands"):
            command, arguments = command.commands[arguments[0]], arguments[1:]
        command.make_context("deadpan", arguments)
        return
    assert main(arguments) == 0, arguments
    if "--sample" in arguments or arguments[0] == "review":
        _label(Path(arguments[arguments.index("-o") + 1]), labels)


def _label(file, labels):
    """As the reader is told to do."""
    rows = [row.cells for row in open_table(file)]
    labelled = [row | {"label": labels.get(row["text"].lstrip("'"), 0)} for row in rows]
    write_table(file, list(rows[0]), labelled)
