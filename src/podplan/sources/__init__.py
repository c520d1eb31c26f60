"""Bytes to objects: files, archives, pasted text, kubectl and node group descriptions."""
