"""Turns the user's input into typed objects, and writes changes back to it.

People give podplan whatever they have: dumps, manifests, archives, pasted text, a cloud CLI's output or a kubeconfig.
This package hides those forms from the rest. `files` and `live` return an `Inventory`, from which `cluster` builds its
state. `documents` reads any other JSON or YAML file, and `patching` edits manifests in place.

A file passes through `disk` (bytes), `syntax` (plain values) and `collecting` (typed objects). `bulk` is a faster route
for large dumps, and `text`, `groups` and `snapshot` each read one more form of input.
"""
