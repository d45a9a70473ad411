"""The one reader of users' tables. A format declares its quantities; docs/tables.md has the rules.

text --layout, header--> Grid --columns--> where each quantity is --cells, units, remarks--> UsersTable
"""

from .quantities import Presence, Quantity
from .remarks import Statement
from .table import Column, UsersTable, read_table, read_table_text

__all__ = ["Column", "Presence", "Quantity", "Statement", "UsersTable", "read_table", "read_table_text"]
