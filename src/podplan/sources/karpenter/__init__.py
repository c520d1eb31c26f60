"""The instance types that Karpenter can launch.

`catalogue` gives them for a NodePool: those of the user's file, which `types_file` reads, or else those of the bundled
table. `providers` says how each provider labels and sizes a type, `node_classes` what a node class changes, and
`surroundings` what the cluster shows of zones and real sizes. `building` puts these together.
"""
