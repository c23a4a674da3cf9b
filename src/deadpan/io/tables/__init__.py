"""One streaming reader and one streaming writer for every table format."""

from deadpan.io.tables.base import Row, Table
from deadpan.io.tables.folders import FORMATS, is_table
from deadpan.io.tables.reading import open_table, read_table
from deadpan.io.tables.writing import output_format, write_table

__all__ = [
    "FORMATS",
    "Row",
    "Table",
    "is_table",
    "open_table",
    "output_format",
    "read_table",
    "write_table",
]
