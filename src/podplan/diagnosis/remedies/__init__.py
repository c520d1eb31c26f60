"""The changes that more than one cause proposes, and the means to aim them at the right object.

A remedy holds its edits as data, and words itself. Detectors attach remedies to their links, and `fixes` then
rehearses each one to see whether it helps.
"""
