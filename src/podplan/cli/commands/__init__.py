"""One file for each command, which declares its options and hands them to `cli.shell`.

They import the engine only when they run, so that `podplan --help` starts quickly.
"""
