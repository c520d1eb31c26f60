apiVersion: podplan/v1
kind: NodeGroups
groups:
  - name: work
    instanceType: m5.xlarge
    minSize: 1
    desiredSize: 2
    maxSize: 5
