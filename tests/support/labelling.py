"""Small corpora for tests, and the `corpus` command run in this process. Labels are scripted."""

import contextlib
import csv
import io
import json
import subprocess
import sys

from deadpan.cli.main import main


def write_csv(path, header, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def read_csv(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def corpus_command(*arguments, status=0):
    """What the command printed: stdout, parsed if it is JSON, or stderr if it was to refuse."""
    out, err = io.StringIO(), io.StringIO()
    with contextlib.redirect_stdout(out), contextlib.redirect_stderr(err):
        returned = main(["corpus", *map(str, arguments)])
    assert returned == status, err.getvalue()
    if status in (1, 2):
        return err.getvalue()
    return json.loads(out.getvalue()) if "--json" in arguments else out.getvalue()


def corpus_of_posts(folder, count):
    """Ids p0, p1, ...; five speakers; sources `even` and `odd`."""
    rows = [
        (
            f"p{n}",
            f"post {'abcdefghij'[n % 10] * (1 + n // 10)}",
            f"S{n % 5}x",
            "odd" if n % 2 else "even",
        )
        for n in range(count)
    ]
    table = write_csv(folder.with_suffix(".csv"), ["id", "text", "speaker", "group"], rows)
    corpus_command("init", folder)
    corpus_command("add", folder, table)
    return folder


def import_scripted(folder, *flags, **labels):
    """Each keyword is an annotator, with labels for p0, p1, ...; None leaves an item out."""
    rows = [
        (f"p{n}", name, label)
        for name, given in labels.items()
        for n, label in enumerate(given)
        if label is not None
    ]
    table = write_csv(folder.parent / "labels.csv", ["id", "annotator", "label"], rows)
    return corpus_command("import-labels", folder, table, "--json", *flags)


def states(folder):
    return {
        item["id"]: (item["state"], item["label"])
        for item in corpus_command("items", folder, "--json")
    }


@contextlib.contextmanager
def site_process(folder, *flags):
    """`corpus annotate` in a process of its own. Yields it, and the link of each flag's person."""
    command = [sys.executable, "-m", "deadpan", "corpus", "annotate", str(folder), "--port", "0"]
    with subprocess.Popen([*command, *flags], stdout=subprocess.PIPE, text=True) as process:
        try:
            people = [flag for flag in flags if flag.startswith(("--a", "--moderator"))]
            printed = [process.stdout.readline().split() for _ in people]
            yield process, {words[0]: words[-1] for words in printed}
        finally:
            process.kill()
