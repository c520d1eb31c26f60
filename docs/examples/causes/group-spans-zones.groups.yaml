apiVersion: podplan/v1
kind: NodeGroups
groups:
  - name: work
    instanceType: m5.xlarge
    maxSize: 4
    zones: [eu-west-1a, eu-west-1b]
