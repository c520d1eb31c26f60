apiVersion: v1
kind: Node
metadata:
  name: linux-1
  labels:
    kubernetes.io/hostname: linux-1
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    node.kubernetes.io/instance-type: m5.large
    topology.kubernetes.io/zone: us-east-1a
spec: {providerID: "aws:///us-east-1a/i-0a1"}
status:
  allocatable: {cpu: 1920m, memory: 6971Mi, pods: "29"}
  conditions: [{type: Ready, status: "True"}]
