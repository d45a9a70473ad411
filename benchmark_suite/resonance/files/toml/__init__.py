"""The TOML file that describes a sample and its measurements."""
