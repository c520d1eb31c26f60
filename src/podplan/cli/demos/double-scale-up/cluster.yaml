apiVersion: v1
kind: Node
metadata:
  name: spot-a-1
  labels:
    kubernetes.io/hostname: spot-a-1
    kubernetes.io/os: linux
    kubernetes.io/arch: amd64
    node.kubernetes.io/instance-type: m5.xlarge
    topology.kubernetes.io/zone: us-east-1a
    topology.ebs.csi.aws.com/zone: us-east-1a
spec: {providerID: "aws:///us-east-1a/i-0a1"}
status:
  allocatable: {cpu: 3920m, memory: 14835Mi, pods: "58"}
  conditions: [{type: Ready, status: "True"}]
---
# It fills the only node.
apiVersion: v1
kind: Pod
metadata: {name: batch, namespace: default}
spec:
  nodeName: spot-a-1
  containers:
    - name: main
      image: example.test/app:1
      resources:
        requests: {cpu: 3900m, memory: 256Mi}
status:
  phase: Running
  conditions: [{type: Ready, status: "True"}]
---
# The disk needs a label that the CSI driver puts on a node only after the node is Ready.
apiVersion: v1
kind: PersistentVolume
metadata: {name: pv-www}
spec:
  accessModes: [ReadWriteOnce]
  capacity: {storage: 10Gi}
  csi: {driver: ebs.csi.aws.com, volumeHandle: vol-www}
  claimRef: {namespace: default, name: www}
  nodeAffinity:
    required:
      nodeSelectorTerms:
        - matchExpressions:
            - {key: topology.ebs.csi.aws.com/zone, operator: In, values: [us-east-1a]}
status: {phase: Bound}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata:
  name: www
  namespace: default
  annotations: {pv.kubernetes.io/bind-completed: "yes"}
spec:
  accessModes: [ReadWriteOnce]
  resources:
    requests: {storage: 10Gi}
  volumeName: pv-www
status: {phase: Bound}
