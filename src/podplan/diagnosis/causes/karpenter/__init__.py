"""Causes that lie with Karpenter: its pools, and what it does to nodes of its own accord."""
