"""Datasets that keep themselves up to date, from a SQL query or from the new files of a folder or a bucket."""
