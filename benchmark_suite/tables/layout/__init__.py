"""From a table's text to a `grid`: the `rows` show their own pattern, and the `header` is the line that fits it."""
