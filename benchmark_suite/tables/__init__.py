"""The one reader of users' tables. A format declares its quantities; docs/tables.md has the rules.

`table.read_table` takes these steps:
1. `layout/` cuts the text into a grid of headings, rows and remarks.
2. `columns` finds each quantity's column by its heading, and `positions` the rest by their order.
3. `remarks` refuses a table whose text forbids reading it, and `statements` gathers what that text says of units.
4. `measures` settles each column's unit, and converts its cells.
"""

from .quantities import Presence, Quantity
from .statements import Statement
from .table import Column, UsersTable, read_table, read_table_text

__all__ = ["Column", "Presence", "Quantity", "Statement", "UsersTable", "read_table", "read_table_text"]
