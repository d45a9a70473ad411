"""What all domains do alike with real measurements: their descriptions, twins, fits and validation."""
