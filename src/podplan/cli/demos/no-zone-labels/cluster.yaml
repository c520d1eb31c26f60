# Bare metal: no node has a zone label.
apiVersion: v1
kind: Node
metadata:
  name: worker-1
  labels:
    kubernetes.io/hostname: worker-1
    kubernetes.io/os: linux
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: worker-2
  labels:
    kubernetes.io/hostname: worker-2
    kubernetes.io/os: linux
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Pod
metadata: {name: other-work, namespace: default}
spec:
  nodeName: worker-2
  containers:
    - name: main
      image: example.test/app:1
      resources:
        requests: {cpu: "1", memory: 4Gi}
status:
  phase: Running
  conditions: [{type: Ready, status: "True"}]
