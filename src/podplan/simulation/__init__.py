"""Controllers and operations on a virtual clock, and the search over their outcomes."""
