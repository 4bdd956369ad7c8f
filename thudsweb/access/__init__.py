"""Who is asking, and whether the request may be heard at all."""
