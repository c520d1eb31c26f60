apiVersion: eksctl.io/v1alpha5
kind: ClusterConfig
metadata:
  name: shop
  region: eu-west-1
nodeGroups:
  - name: plain
  - name: tuned
    instanceType: c5.xlarge
    minSize: 0
    maxSize: 9
    availabilityZones: [eu-west-1c]
    maxPodsPerNode: 20
    volumeSize: 100
    propagateASGTags: true
    labels:
      team: web
    taints:
      dedicated: web:NoSchedule
    kubeletExtraConfig:
      kubeReserved:
        cpu: 300m
      evictionHard:
        nodefs.available: 20%
managedNodeGroups:
  - name: batch
    instanceTypes: [m5.4xlarge]
    spot: true
    desiredCapacity: 0
    taints:
      - key: slow
        value: "true"
        effect: NoExecute
