"""Which column of a table plays which role."""

import re
from collections.abc import Collection, Mapping, Sequence

from deadpan.errors import InputError

USUAL_NAMES = {
    "text": ("text", "tweet", "utterance", "sentence", "comment"),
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
INPUT_ROLES = (*CONTENT_ROLES, "speaker", "context")
KNOWN_NAMES = frozenset(
    name for table in (USUAL_NAMES, _OTHER_NAMES) for names in table.values() for name in names
)
_REPEAT_MARK = re.compile(r" \(\d+\)$")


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
) -> dict[str, str]:
    """Map each `wanted` role that the table has to its column.

    `chosen` overrides the usual names; an empty name leaves the role unfilled.
    """
    chosen = {fold_name(role): name for role, name in (chosen or {}).items()}
    if unknown := sorted(chosen.keys() - set(ROLES)):
        raise InputError(f"`columns` has no role {unknown[0]!r}; the roles are {', '.join(ROLES)}")
    roles = {
        role: _named_column(columns, role, name, source)
        for role, name in chosen.items()
        if name and role in wanted
    }
    free = [column for column in columns if column not in roles.values()]
    for role in wanted:
        if role in chosen:
            continue
        found = _called(free, USUAL_NAMES[role]) or _called(free, _OTHER_NAMES.get(role, ()))
        if len(found) > 1:
            raise InputError(
                f"{source}: the columns {' and '.join(map(repr, found))} could each be the {role}; "
                f"choose one with `columns` {role}=NAME"
            )
        if found:
            roles[role] = found[0]
    if not roles.keys() & set(CONTENT_ROLES):
        raise missing_role("text", columns, source)
    return roles


def missing_role(role: str, columns: Sequence[str], source: str) -> InputError:
    return InputError(
        f"{source}: no {role} column among {_listed(columns)}; "
        f"call it {role!r} in a header row, or name it with `columns` {role}=NAME"
    )


def _called(columns: Sequence[str], names: Collection[str]) -> list[str]:
    return [column for column in columns if fold_name(_REPEAT_MARK.sub("", column)) in names]


def _named_column(columns: Sequence[str], role: str, name: str, source: str) -> str:
    if name in columns:
        return name
    for column in columns:
        if fold_name(column) == fold_name(name):
            return column
    raise InputError(
        f"{source}: no column {name!r} for `columns` {role}; choose one of {_listed(columns)}"
    )


def _listed(columns: Sequence[str]) -> str:
    shown = ", ".join(repr(column[:40]) for column in columns[:15])
    return shown + ", ..." if len(columns) > 15 else shown or "none"
