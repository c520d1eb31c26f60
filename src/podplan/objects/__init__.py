"""Typed Kubernetes objects and the rules of the API server. No I/O."""
