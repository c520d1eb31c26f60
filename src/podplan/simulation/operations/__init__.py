"""What a user or a cloud does to a cluster, one verb or close family to a file.

An `Operation` holds the fields of its step in a scenario file, and the commands build the same steps. It changes the
`World` at once, or adds an `Actor` that goes on doing so, as a drain does.
"""
