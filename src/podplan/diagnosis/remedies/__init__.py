"""The changes that more than one cause proposes, and the means to aim them at the right object.

A remedy is plain data: its edits and its sentences. Detectors attach remedies to their links, and `fixes` then
rehearses each one to see whether it helps.
"""
