"""Uploaded files, their mapping and import, and the ledgers that runs mine."""
