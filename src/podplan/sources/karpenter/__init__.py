"""The instance types that Karpenter can launch.

`catalogue` gives them for a NodePool, from the user's file that `types_file` reads.
"""
