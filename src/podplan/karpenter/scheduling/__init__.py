"""Karpenter's own solver. It never scores: each pod goes to the first node or claim that can take it."""
