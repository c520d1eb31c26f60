"""Karpenter over time. `podplan.karpenter` decides; here nodes are launched, boot, expire and are drained."""
