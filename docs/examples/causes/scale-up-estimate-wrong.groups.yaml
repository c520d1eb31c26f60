apiVersion: podplan/v1
kind: NodeGroups
groups:
  - name: work
    instanceType: m5.xlarge
    maxSize: 3
