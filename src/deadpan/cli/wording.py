"""The command's own words for the settings that the library's messages name."""

from deadpan.cli.output import printable
from deadpan.errors import reword

_SAME_NAME = """
    architecture by cluster corpus dates encoding every_line host id_prefix keep_seen labels
    language modalities port precision protocol public_url random_labels records rows sample
    sentiment sheet space split subtitles thread with_labels workers
"""
FLAGS = {name: f"--{name.replace('_', '-')}" for name in _SAME_NAME.split()}
FLAGS |= {"columns": "--column", "settings": "--set"}


def for_terminal(message: str) -> str:
    """`message` on one safe line, with a flag for each setting."""
    return printable(reword(message, FLAGS))
