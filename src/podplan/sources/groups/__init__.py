"""Reads node groups from the output of cloud CLIs, from podplan's own format, or from the cluster itself.

A dump does not say what the autoscaler can add. Each format has one module here. `files` picks the module, `joining`
merges the files that describe one group, and `completion` fills in the rest from running nodes. The resulting
`NodeGroup`s go to the `autoscaler` layer. `described` builds the nodes of `--nodes`.
"""
