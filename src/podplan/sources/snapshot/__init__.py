"""Reads and writes snapshots: one file with all that an answer depends on, fit to attach to a bug report.

`allow_list` decides what goes in, `renaming` hides names, and `pruning` takes objects out. The `api` layer drives
those steps and hands the result to `writer`. `reader` turns the file back into an `Inventory`.
"""
