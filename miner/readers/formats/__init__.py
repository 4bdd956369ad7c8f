"""Stage 1: containers, encodings and file formats, turned into UTF-8 text tables."""
