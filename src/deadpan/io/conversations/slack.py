"""A Slack workspace's export: a folder for each channel, and a file for each day."""

from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import Any

from deadpan.errors import InputError
from deadpan.io.conversations import TEXT, THREAD, TIME, WRITER
from deadpan.io.conversations.messages import is_notice, message_cells
from deadpan.io.encoding import InputFile, Location
from deadpan.io.tables.base import Row, Table
from deadpan.io.tables.json_records import flatten
from deadpan.io.tables.json_scanner import Scanner

_KEPT = (TEXT, "user", "ts", "thread_ts")


class SlackExport(Table):
    def __init__(self, users: Location, days: Sequence[Location]) -> None:
        self._days = days
        super().__init__(InputFile(users))

    def _read_layout(self, hints: Collection[str]) -> None:
        self.columns = [WRITER, TIME, THREAD, *_KEPT]
        self.choices.append("it is a Slack export, with a row for each message")
        self._names = {
            user.get("id"): user.get("profile.real_name")
            or user.get("real_name")
            or user.get("name")
            for user in _objects(self.file)
        }

    def _read_rows(self) -> Iterator[Row]:
        number = 0
        for day in self._days:
            channel = Path(str(day)).absolute().parent.name
            file = InputFile(day, "utf-8-sig")
            try:
                for message in _objects(file):
                    if is_notice(message):
                        self.notices += 1
                        continue
                    cells = message_cells(message, channel)
                    cells[WRITER] = self._names.get(message.get("user")) or cells[WRITER]
                    yield Row(number := number + 1, cells | {n: message.get(n) for n in _KEPT})
            except InputError as error:  # a damaged day costs only itself
                yield Row(number := number + 1, {THREAD: channel}, str(error))
            file.check_unchanged()


def _objects(file: InputFile) -> Iterator[dict[str, Any]]:
    with file.open_text() as text:
        records = Scanner(text, file.name).records("")
        yield from (flatten(record) for record in records if isinstance(record, dict))
