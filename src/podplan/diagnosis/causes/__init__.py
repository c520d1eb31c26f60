"""The root causes, with one file for each id.

A file holds the cause's evidence, id, title and sentence, its detector, and the remedies that only it proposes.
`detection` calls the detectors, and `findings` merges the links that they return. To add a cause, write its file,
list it in `catalog`, and call its detector from `detection`.
"""
