"""Runs the user's own kubectl, so that its login plugins and proxy settings apply.

`client` sends GET requests for `sources.live`, through `proxy` where it can. `process` also renders kustomize folders
for `sources.files`.
"""
