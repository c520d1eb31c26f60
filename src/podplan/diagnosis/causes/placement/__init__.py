"""The causes of pods that stay Pending, or land where they should not.

`detection.pending` hands these detectors a `Blockage`, and `detection.misplaced` a rule or a `Preference`.
"""
