"""Subtitles as a table: the transcript of a meeting or a video."""

from collections.abc import Collection, Iterator
from pathlib import PurePath

from deadpan.io.conversations import TEXT, THREAD, TIME, WRITER
from deadpan.io.media.cues import whole_sentences
from deadpan.io.media.subtitles import read_subtitles
from deadpan.io.tables.base import Row, Table


class Captions(Table):
    """The time is in seconds from the start."""

    def _read_layout(self, hints: Collection[str]) -> None:
        self.columns = [WRITER, TIME, THREAD, TEXT]

    def _read_rows(self) -> Iterator[Row]:
        thread = PurePath(self.name).stem
        for number, line in enumerate(whole_sentences(read_subtitles(self.file)), 1):
            cells = (line.speaker, line.start, thread, line.text)
            yield Row(number, dict(zip(self.columns, cells, strict=True)))
