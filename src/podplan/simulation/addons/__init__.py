"""What a cluster runs beside Kubernetes and that moves pods or nodes: one folder for each add-on.

`registry.py` lists them. Each is found in the input, and then takes part in every run as an `Actor`. Those that add
nodes are `NodeProvisioner`s, and share the run's one `NodeGroups`. No add-on imports another.
"""
