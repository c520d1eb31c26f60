"""Parses JSON and YAML as kubectl does, and remembers where each value stands.

No library reads YAML by kubectl's rules, and people paste data with prompts and fences around it. Bytes become text in
`plain_text`, documents in `excerpts`, and then plain values, which go on to `collecting`. `positions` finds a field's
place later, for errors and patches. Nothing here knows a Kubernetes kind.
"""
