"""What a run is made of, whatever happens in it: the clock, chance, and the objects that components watch.

`start.py` holds what every run of a rehearsal begins from. A run forks it into an `ApiServer`, which tells each `Actor`
of every change. `simulation/world.py` adds Kubernetes' own components to that.
"""
