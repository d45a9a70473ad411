"""Markdown, HTML and JSON from results."""
