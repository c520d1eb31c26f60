"""Which nodes Karpenter takes away of its own accord, and why the others stay."""
