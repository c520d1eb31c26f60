"""Changes the text of one JSON or YAML document, and leaves everything else as it was written.

YAML libraries lose comments or layout when they write a document back. `rewrite` instead finds one difference at a
time, splices it into the text and parses the result again. `sources.patching` calls it and saves the files.
"""
