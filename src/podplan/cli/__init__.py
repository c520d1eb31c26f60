"""The command line: a thin shell over `api`.

Each of the `commands` declares its options under the names of a public function's arguments. `shell` loads the
cluster, calls that function, prints the result through `report` and picks the exit code. `main` turns failures into
messages.
"""
