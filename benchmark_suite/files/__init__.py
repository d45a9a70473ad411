"""Users' files, whatever their field: text and TOML in, and output that loses nothing."""
