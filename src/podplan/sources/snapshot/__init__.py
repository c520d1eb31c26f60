"""The snapshot file: what goes into it, how names are hidden, and how it is written and read."""
