# As `aws autoscaling describe-auto-scaling-groups --output yaml` prints it, less what does not matter here.
AutoScalingGroups:
  - AutoScalingGroupName: linux
    MinSize: 1
    MaxSize: 1
    DesiredCapacity: 1
    AvailabilityZones: [us-east-1a]
    MixedInstancesPolicy:
      LaunchTemplate:
        Overrides: [{InstanceType: m5.large}]
    Instances: [{InstanceId: i-0a1, InstanceType: m5.large}]
    Tags:
      - {Key: k8s.io/cluster-autoscaler/enabled, Value: "true"}
  - AutoScalingGroupName: windows
    MinSize: 0
    MaxSize: 2
    DesiredCapacity: 0
    AvailabilityZones: [us-east-1a]
    MixedInstancesPolicy:
      LaunchTemplate:
        Overrides: [{InstanceType: m5.2xlarge}]
    Instances: []
    Tags:
      - {Key: k8s.io/cluster-autoscaler/enabled, Value: "true"}
      - {Key: k8s.io/cluster-autoscaler/node-template/label/kubernetes.io/os, Value: windows}
