"""The field's file formats, and the TOML description that ties measurements together."""
