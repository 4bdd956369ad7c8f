"""Streams whose baskets are sent by tills, and stored."""
