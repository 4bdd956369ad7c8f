"""Results in the forms that people and programs read. Everything here takes the dictionaries of `to_dict`."""
