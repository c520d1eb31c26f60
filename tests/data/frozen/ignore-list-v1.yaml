apiVersion: podplan/v1
kind: IgnoreList
ignore:
  - cause: disruption-takes-all-replicas
    subject: Deployment/default/solo
    reason: A minute without it is fine.
  - cause: pdb-never-allows
    subject: PodDisruptionBudget/default/*
    reason: Someone fails over by hand before each drain.
  - cause: soft-rule-outscored
    reason: Preferences are only preferences here.
