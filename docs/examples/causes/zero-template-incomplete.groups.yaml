apiVersion: podplan/v1
kind: NodeGroups
groups:
  - name: batch
    instanceType: m5.xlarge
    maxSize: 3
    labels: {pool: batch}
    template: {labels: {}}
