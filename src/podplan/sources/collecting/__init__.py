"""Turns plain values into the typed objects of an `Inventory`.

Files, live clusters and snapshots all pass through one `Collector`, so they agree on which kinds are read and on how
errors are worded. `recognition` picks the kind, `decoding` builds the object, and `addons` keeps the command lines and
ConfigMaps of the autoscaler, the descheduler and the scheduler.
"""
