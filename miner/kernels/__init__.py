"""Compiled code that several parts share, and the one way to compile it."""
