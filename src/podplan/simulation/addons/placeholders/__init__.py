"""Placeholder pods, which hold spare room so that real pods can take it at once while a new node boots."""
