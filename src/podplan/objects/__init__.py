"""Typed Kubernetes objects, and the rules of the API server: validation, defaults and what each release does.

Nothing here does I/O. `sources` decodes bytes into these types and collects them in an `Inventory`, from which
`cluster` builds the state that the scheduler works on. `kinds.py` lists the kinds, and `refs.py` names their objects.
"""
