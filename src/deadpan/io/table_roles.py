"""Finds a table's roles, and tells the user what was chosen and what was left."""

from collections.abc import Collection, Mapping

from deadpan.errors import warn
from deadpan.io.columns import ROLES, Roles, find_roles
from deadpan.io.tables import Table
from deadpan.progress import note


def roles_of(
    table: Table, columns: Mapping[str, str] | None, wanted: Collection[str] = ROLES
) -> Roles:
    for message in table.unread:
        warn(f"{table.name}: {message}")
    roles = find_roles(table.columns, columns, table.name, wanted, table.head())
    if choices := [*table.choices, *roles.remarks]:
        note(f"{table.name}: {'; '.join(choices)}")
    return roles
