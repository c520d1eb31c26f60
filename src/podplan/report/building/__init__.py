"""Builds the result model from the engine's typed evidence.

The engine's objects may change between releases and the results may not, so this is where one becomes the other.
`api` calls these functions, and passes what they build to its caller or to a renderer.
"""
