"""Bytes to plain values and their positions: encodings, pastes, JSON and YAML. Nothing here knows a kind."""
