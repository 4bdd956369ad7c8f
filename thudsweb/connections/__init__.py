"""Databases, folders, buckets and alert channels. Whoever runs the server names them, and users choose a name."""
