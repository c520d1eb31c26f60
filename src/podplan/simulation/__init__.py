"""A cluster over time: controllers, kubelets, add-ons and a user's operations on a virtual clock.

The scheduler says where one pod goes, but a drain or a rollout is many such decisions that race with each other. A
`Rehearsal` takes steps from a `Start`; one run of it is a `World`; `judging/` reads an `Outcome` off the run's end; and
`exploring/` makes many runs. The symptoms that they show go to `diagnosis`.
"""
