"""Walks through JSON of any size, and decodes one record at a time."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any, TextIO

from deadpan.errors import InputError
from deadpan.io.safe_json import DECODER, check_depth
from deadpan.io.tables.json_records import SAMPLED, descend
from deadpan.limits import JSON_DEPTH, RECORD_MB

CHUNK = 1 << 16
# An archive may hold its JSON as a script: `window.YTD.tweets.part0 = [...]`.
ASSIGNMENT = re.compile(r"\s*(?:(?:var|let|const) )?[\w$.]+\s*=\s*(?=[\[{])")
_SPACE = re.compile(r"\s*")
_LONGEST_TOKEN = 32  # an error this near the end of the buffer may be only a token cut in two


class Scanner:
    """`levels` is always the depth of nesting around the next value."""

    def __init__(self, file: TextIO, name: str) -> None:
        self._file, self._name = file, name
        self._buffer, self._position, self._lines_passed = "", 0, 0
        self.holder: dict[str, Any] = {}
        self._refill()
        if script := ASSIGNMENT.match(self._buffer):
            self._position = script.end()

    def documents(self) -> Iterator[str]:
        """The first character of each top-level value, which the caller then reads."""
        while mark := self._peek():
            if mark == ";":
                self._position += 1
            else:
                yield mark

    def records(self, path: str, levels: int = 0) -> Iterator[Any]:
        """Those at `path` within the next value. `holder` has the fields before their list."""
        mark = self._peek()
        if mark == "[":
            for _ in self._parts("]", levels):
                yield from self.records(path, levels + 1) if path else [self.value(levels + 1)]
        elif mark == "{" and path:
            self.holder = {}
            for key in self._members(levels):
                if (rest := descend(path, key)) is None:
                    self.holder[key] = self.outline(levels + 1, 5)
                else:
                    yield from self.records(rest, levels + 1)
        elif (value := self.value(levels)) is not None and (isinstance(value, dict) or not levels):
            yield value

    def outline(self, levels: int = 0, most: int = SAMPLED) -> Any:
        """The next value. Of a large list or object in it, only the `most` first parts are kept."""
        if (mark := self._peek()) not in ("[", "{"):
            return self.value(levels)
        with suppress(ValueError, RecursionError):  # it ends within the buffer
            value, end = DECODER.raw_decode(self._buffer, self._position)
            check_depth(self._buffer[self._position : end], self._name, levels)
            self._position = end
            return value
        kept = {}
        keys = self._members(levels) if mark == "{" else self._parts("]", levels)
        for place, key in enumerate(keys):
            value = self.outline(levels + 1, most)
            if place < most:
                kept[key if mark == "{" else place] = value
        return kept if mark == "{" else list(kept.values())

    def first_items(self) -> list[Any]:
        """The outlines of the first items of the next value, which is a list."""
        return [self.outline(1) for _ in islice(self._parts("]", 0), SAMPLED)]

    def value(self, levels: int = 0) -> Any:
        self._peek()
        while True:
            try:
                value, end = DECODER.raw_decode(self._buffer, self._position)
            except RecursionError:
                check_depth(self._buffer[self._position :], self._name, levels)
                raise self._invalid("nested too deeply to read", self._position) from None
            except json.JSONDecodeError as error:
                near_end = error.pos > len(self._buffer) - _LONGEST_TOKEN
                if (near_end or error.msg.startswith("Unterminated")) and self._refill():
                    continue
                check_depth(self._buffer[self._position : error.pos], self._name, levels)
                raise self._invalid(error.msg, error.pos) from None
            if end > len(self._buffer) - _LONGEST_TOKEN and self._refill():
                continue
            check_depth(self._buffer[self._position : end], self._name, levels)
            self._position = end
            return value

    def _members(self, levels: int) -> Iterator[str]:
        for _ in self._parts("}", levels):
            key = self.value() if self._peek() == '"' else None
            if key is None or self._peek() != ":":
                raise self._invalid("Expecting a name in double quotes and ':'", self._position)
            self._position += 1
            yield key

    def _parts(self, closing: str, levels: int) -> Iterator[None]:
        JSON_DEPTH.check(levels + 1, self._name)
        self._position += 1
        while self._peek() != closing:
            yield
            if self._peek() == ",":
                self._position += 1
            elif self._peek() != closing:
                raise self._invalid(f"Expecting ',' or '{closing}'", self._position)
        self._position += 1

    def _peek(self) -> str:
        """The next character that is not white space; empty at the end."""
        while True:
            space = _SPACE.match(self._buffer, self._position)
            self._position = space.end() if space else self._position
            if self._position < len(self._buffer) or not self._refill():
                return self._buffer[self._position : self._position + 1]

    def _refill(self) -> bool:
        held = len(self._buffer) - self._position
        RECORD_MB.check(held / 1e6, f"a record of {self._name}")
        if more := self._file.read(max(CHUNK, held)):
            self._lines_passed += self._buffer.count("\n", 0, self._position)
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)

    def _invalid(self, cause: str, position: int) -> InputError:
        line = self._lines_passed + self._buffer.count("\n", 0, position) + 1
        return InputError(
            f"{self._name}, line {line}: not valid JSON ({cause}); "
            "correct it, or export the file again if it was cut off"
        )
