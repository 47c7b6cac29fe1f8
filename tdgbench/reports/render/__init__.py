"""Blocks as Markdown, LaTeX, HTML, terminal text, CSV and images."""
