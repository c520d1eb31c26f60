"""The public functions, and the only place that wires the layers together.

`loading` turns files or a live cluster into a `Cluster`. `explaining`, `simulating` and `checking` run it through the
scheduler or the simulation, then through `diagnosis`, and have `report` build the result. `fixing` adds the fixes to
all three. The results go to a Python program, or to `cli`, which calls the same functions with a `Caller` of its own.
"""
