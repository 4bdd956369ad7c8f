"""How the apps above runs hear of their windows."""

from django.dispatch import Signal

# Sent inside the transaction that stores windows, with `run` locked and up to date. What a receiver writes is thus
# committed once, with the windows, and an error in it fails the run. Each further argument is a list of indexes:
#   news     whole windows that ended after the run began; each comes once, in order, after any revision before it
#   history  the other windows that can be read for the first time: of data that was there already, or unfinished, or
#            of a span of pushed baskets that ended over two days ago
#   revised  windows that had been read before, and were replaced; an unfinished one that is now whole is also news
windows_stored = Signal()
