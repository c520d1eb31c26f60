# Of the two Windows nodes, only this one has pulled the 5.7 GB image.
apiVersion: v1
kind: Node
metadata:
  name: win-1
  labels:
    kubernetes.io/hostname: win-1
    kubernetes.io/os: windows
    topology.kubernetes.io/zone: westeurope-1
status:
  allocatable: {cpu: 7820m, memory: 28Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
  images:
    - names: ["mcr.microsoft.com/windows/servercore/iis:windowsservercore-ltsc2019"]
      sizeBytes: 5700000000
---
apiVersion: v1
kind: Node
metadata:
  name: win-2
  labels:
    kubernetes.io/hostname: win-2
    kubernetes.io/os: windows
    topology.kubernetes.io/zone: westeurope-2
status:
  allocatable: {cpu: 7820m, memory: 28Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Node
metadata:
  name: linux-1
  labels:
    kubernetes.io/hostname: linux-1
    kubernetes.io/os: linux
    topology.kubernetes.io/zone: westeurope-1
status:
  allocatable: {cpu: 1900m, memory: 5Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
