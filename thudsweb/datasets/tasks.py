def recover() -> None:
    """Enqueue again every import whose worker or message was lost."""
