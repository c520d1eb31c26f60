apiVersion: podplan/v1
kind: NodeGroups
groups:
  - name: general
    instanceType: m5.xlarge
    minSize: 1
    maxSize: 10
    desiredSize: 2
    region: eu-west-1
    zones: [eu-west-1a, eu-west-1b]
    labels:
      pool: general
    late:
      - label:topology.ebs.csi.aws.com/zone@5s
    options:
      scaleDownUtilizationThreshold: 0.6
      scaleDownGpuUtilizationThreshold: 0.4
      scaleDownUnneededTime: 5m
      scaleDownUnreadyTime: 1h
      ignoreDaemonSetsUtilization: true
  - name: builders
    provider: aws
    instanceType: m5.large
    os: windows
    maxSize: 4
    nodeSelector:
      pool: builders
    tags:
      k8s.io/cluster-autoscaler/node-template/label/kubernetes.io/os: windows
  - name: metal
    cpu: 16
    memory: 64Gi
    arch: arm64
    maxPods: 200
    disk: 500Gi
    reserved:
      cpu: 500m
      memory: 2Gi
    resources:
      example.com/dongle: 2
    taints:
      - dedicated=db:NoSchedule
    maxSize: 3
    autoscaled: false
    nodes: [metal-1]
    template:
      labels:
        rack: r1
      taints:
        - slow:PreferNoSchedule
      resources:
        pods: 100
