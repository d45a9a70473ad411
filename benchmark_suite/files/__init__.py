"""Users' files, whatever their field: text, TOML and tables in, and output that loses nothing."""
