"""Runs the real Kubernetes binaries on loopback, so that podplan can be compared with them."""
