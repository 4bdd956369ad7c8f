"""A comparison as tables of words, as a chart, and as text, CSV and HTML files."""
