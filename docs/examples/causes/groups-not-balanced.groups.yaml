apiVersion: podplan/v1
kind: NodeGroups
groups:
  - name: work-a
    instanceType: m5.xlarge
    minSize: 1
    maxSize: 10
    zones: [eu-west-1a]
  - name: work-b
    instanceType: m5.xlarge
    minSize: 1
    maxSize: 10
    zones: [eu-west-1b]
