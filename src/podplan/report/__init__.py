"""Turns typed evidence into the public results, and those into each output format.

`building` and `fixes` fill the structs of `model` with plain values and the sentences of `wording`. `api` returns them,
and `rendering` hands them to `text`, `html`, `sarif` or `junit`, so that every format tells the same story.
"""
