"""Adding files to a ledger without reading the earlier ones again, with the result of reading them all together."""
