# As `aws autoscaling describe-auto-scaling-groups --output yaml` prints it, less what does not matter here.
AutoScalingGroups:
  - AutoScalingGroupName: spot-a
    MinSize: 1
    MaxSize: 10
    DesiredCapacity: 1
    AvailabilityZones: [us-east-1a]
    MixedInstancesPolicy:
      LaunchTemplate:
        Overrides: [{InstanceType: m5.xlarge}]
    Instances: [{InstanceId: i-0a1, InstanceType: m5.xlarge}]
    Tags:
      - {Key: k8s.io/cluster-autoscaler/enabled, Value: "true"}
