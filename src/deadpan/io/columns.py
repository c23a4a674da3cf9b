"""Which column of a table plays which role."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence

from deadpan.errors import InputError
from deadpan.io import text_column
from deadpan.io.languages import parse_language
from deadpan.io.prose import is_blank, is_link, is_number
from deadpan.outputs import CLASSES

USUAL_NAMES = {
    "text": text_column.USUAL,
    "image": ("image",),
    "tags": ("tags",),
    "audio": ("audio",),
    "video": ("video",),
    "speaker": ("speaker",),
    "context": ("context",),
    "label": ("label", "sarcasm", "sarcastic"),
    "id": ("id",),
    "group": ("group",),
    "split": ("split",),
    "language": ("language", "lang"),
    "sentiment": ("sentiment",),
}
# These serve only where no column has a usual name.
_OTHER_NAMES = {
    "image": ("image_path", "image_file"),
    "audio": ("audio_path", "audio_file"),
    "video": ("video_path", "video_file"),
    "label": ("is_sarcastic",),
    "group": ("show",),
}
ROLES = tuple(USUAL_NAMES)
CONTENT_ROLES = ("text", "image", "tags", "audio", "video")
MEDIA = ("image", "audio", "video")
INPUT_ROLES = (*CONTENT_ROLES, "speaker", "context")
JUDGED_ROLES = (*INPUT_ROLES, "language")
LABEL_NAMES = (*USUAL_NAMES["label"], *_OTHER_NAMES["label"])
# In a scored table, these name the columns that were chosen by hand for what a review shows.
CHOSEN_COLUMNS = {"text": "sarcasm_column"} | {
    role: f"sarcasm_{role}_column" for role in ("context", *MEDIA)
}
NO_COLUMN = "(none)"
KNOWN_NAMES = frozenset(
    name for table in (USUAL_NAMES, _OTHER_NAMES) for names in table.values() for name in names
)
HEADER_NAMES = KNOWN_NAMES | {*text_column.WHOLE, *text_column.OTHER}
# Beside the roles, `columns` may say how a file is read, and name a few more of its columns.
PARTS = ("sheet", "records", "header", "encoding")
_NOT_ROLES = (*PARTS, "parent", "thread", "title")
_REPEAT_MARK = re.compile(r" \(\d+\)$")


class Roles(dict[str, str]):
    """Each role's column.

    `fuller` are columns that may hold the whole of a cut text, and the `title` is judged before
    the text. `remarks` say what was chosen.
    """

    def __init__(self) -> None:
        self.fuller: dict[str, bool] = {}
        self.title: str | None = None
        self.remarks: list[str] = []


def fold_name(name: str) -> str:
    """A column's name without regard to case and spacing."""
    return "_".join(name.replace("\ufeff", "").replace("\u200b", "").casefold().split())


def distinct_names(names: Sequence[str]) -> list[str]:
    """`names`, with a repeated one marked as in `text (2)`."""
    seen: dict[str, None] = {}
    for name in names:
        marked, count = name, 1
        while marked in seen:
            count += 1
            marked = f"{name} ({count})"
        seen[marked] = None
    return list(seen)


def find_roles(
    columns: Sequence[str],
    chosen: Mapping[str, str] | None,
    source: str,
    wanted: Collection[str] = ROLES,
    rows: text_column.Rows = (),
) -> Roles:
    """Map each `wanted` role that the table has to its column. `rows` are its first few.

    `chosen` overrides what would be found; an empty name leaves the role unfilled.
    """
    chosen = {fold_name(role): name for role, name in (chosen or {}).items()}
    if unknown := sorted(chosen.keys() - {*ROLES, *_NOT_ROLES}):
        raise InputError(f"`columns` has no role {unknown[0]!r}; the roles are {', '.join(ROLES)}")
    roles = Roles()
    for role in (role for role in CHOSEN_COLUMNS if role not in chosen):
        if earlier := _chosen_before(role, columns, rows):
            chosen[role] = earlier if earlier in columns else ""
            roles.remarks.append(f"the {role} is the column {earlier!r}, as when it was scored")
    roles |= {
        role: named_column(columns, f"`columns` {role}", name, source)
        for role, name in chosen.items()
        if name and role in wanted
    }
    free = [column for column in columns if column not in roles.values()]
    for role in (role for role in wanted if role not in chosen and role != "text"):
        found = _called(free, USUAL_NAMES[role]) or _called(free, _OTHER_NAMES.get(role, ()))
        if role in MEDIA:
            found = [column for column in found if _holds_media(column, rows, roles)]
        elif role == "sentiment":
            found = [column for column in found if _all(rows, column, _names_a_sentiment)][:1]
        elif role == "language":
            found = [column for column in found if _names_languages(column, rows)][:1]
        if found:
            roles[role] = _only(found, role, source)
        if found and role in ("language", "sentiment"):
            roles.remarks.append(
                f"{found[0]!r} gives each row's {role}; `columns` {role}= stops that"
            )
    if "text" in wanted and "text" not in chosen:
        _find_text(
            [c for c in free if not _called([c], KNOWN_NAMES - {*USUAL_NAMES["text"]})],
            rows,
            roles,
            source,
        )
        # Beside a `body` or a `review`, tags are a ticket's or a blog's, and not a picture's.
        if "tags" in roles.keys() - chosen and not _called(
            [roles.get("text", "text")], USUAL_NAMES["text"]
        ):
            roles.remarks.append(f"{roles.pop('tags')!r} is not taken for a picture's tags")
    if name := chosen.get("title"):
        roles.title = named_column(columns, "`columns` title", name, source)
    elif "text" in roles and not chosen.keys() & {"text", "title"}:
        roles.title = text_column.title_of(roles["text"], free, rows)
    if roles.title:
        roles.remarks.append(f"{roles.title!r} is judged with the text")
    if not roles.keys() & set(CONTENT_ROLES):
        raise missing_role("text", columns, source)
    return roles


def _find_text(columns: list[str], rows: text_column.Rows, roles: Roles, source: str) -> None:
    columns = [name for name in columns if not name.startswith("sarcasm_")]  # which scoring adds
    has_files = any(role in roles and not _all(rows, roles[role], is_link) for role in MEDIA)
    if found := text_column.best_candidates(columns, rows, by_content=not has_files):
        roles["text"] = text = _only([each.column for each in found], "text", source)
        roles.fuller = text_column.fuller_columns(text, columns)
        whole = [
            name for name in roles.fuller if text_column.naming_of(name) == text_column.Naming.WHOLE
        ]
        if whole or fold_name(text) != "text":
            uncut = f", or {whole[0]!r} where that is the whole of it" if whole else ""
            roles.remarks.append(f"the text is the column {text!r}{uncut}")


def _chosen_before(role: str, columns: Sequence[str], rows: text_column.Rows) -> str | None:
    names = (row.get(CHOSEN_COLUMNS[role]) for row in rows)
    return next((name for name in names if name in (*columns, NO_COLUMN)), None)


def _names_a_sentiment(cell: object) -> bool:
    return str(cell).strip().casefold() in CLASSES["sentiment"]


def _names_languages(column: str, rows: text_column.Rows) -> bool:
    return any(isinstance(cell := row.get(column), str) and parse_language(cell) for row in rows)


def _holds_media(column: str, rows: text_column.Rows, roles: Roles) -> bool:
    if no_files := _all(rows, column, is_number):
        roles.remarks.append(f"{column!r} holds numbers, not files")
    return not no_files


def _all(rows: text_column.Rows, column: str, test: Callable[[object], bool]) -> bool:
    """Whether some cell is filled, and every filled one passes."""
    cells = [cell for row in rows if not is_blank(cell := row.get(column))]
    return bool(cells) and all(map(test, cells))


def _only(found: list[str], role: str, source: str) -> str:
    if len(found) > 1:
        raise InputError(
            f"{source}: the columns {' and '.join(map(repr, found))} could each be the {role}; "
            f"choose one with `columns` {role}=NAME"
        )
    return found[0]


def missing_role(role: str, columns: Sequence[str], source: str) -> InputError:
    return InputError(
        f"{source}: no {role} column among {_listed(columns)}; "
        f"call it {role!r} in a header row, or name it with `columns` {role}=NAME"
    )


def _called(columns: Sequence[str], names: Collection[str]) -> list[str]:
    return [column for column in columns if fold_name(_REPEAT_MARK.sub("", column)) in names]


def named_column(columns: Sequence[str], purpose: str, name: str, source: str) -> str:
    if name in columns:
        return name
    for column in columns:
        if fold_name(column) == fold_name(name):
            return column
    raise InputError(
        f"{source}: no column {name!r} for {purpose}; choose one of {_listed(columns)}"
    )


def _listed(columns: Sequence[str]) -> str:
    shown = ", ".join(repr(column[:40]) for column in columns[:15])
    return shown + ", ..." if len(columns) > 15 else shown or "none"
