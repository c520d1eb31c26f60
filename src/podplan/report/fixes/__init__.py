"""Fixes as the user applies them: a diff against a manifest, or a command.

`diagnosis.fixes` knows a fix only as changes to a rehearsal. `building` makes the result's `Fix` from those, and
`aiming` points its commands at the cluster that was read.
"""
