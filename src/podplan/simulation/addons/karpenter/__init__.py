"""Karpenter is recognised but not modelled: where it would have to act, the answer is unknown."""
