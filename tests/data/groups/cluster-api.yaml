apiVersion: cluster.x-k8s.io/v1beta1
kind: MachineDeployment
metadata:
  name: workers
  namespace: shop
  annotations:
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: "0"
    cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: "7"
    cluster.x-k8s.io/autoscaling-options-scaledownutilizationthreshold: "0.7"
    capacity.cluster-autoscaler.kubernetes.io/memory: 12Gi
    capacity.cluster-autoscaler.kubernetes.io/labels: team=web,tier=front
    capacity.cluster-autoscaler.kubernetes.io/taints: dedicated=web:NoSchedule,broken=yes
spec:
  clusterName: shop
  replicas: 2
  template:
    metadata:
      labels:
        node-role.kubernetes.io/worker: ""
        not-copied: anywhere
    spec:
      failureDomain: rack-1
      infrastructureRef:
        kind: AWSMachineTemplate
        name: workers
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: AWSMachineTemplate
metadata:
  name: workers
  namespace: shop
status:
  capacity:
    cpu: "4"
    memory: 16Gi
