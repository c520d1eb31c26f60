apiVersion: podplan/v1
kind: NodeGroups
groups:
  - name: work
    instanceType: m5.xlarge
    maxSize: 5
    labels: {cache: warm}
    late: ["label:cache@30s"]
