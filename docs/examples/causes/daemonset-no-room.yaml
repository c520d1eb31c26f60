# podplan apply --nodes 2x4cpu/16Gi -f daemonset-no-room.yaml
apiVersion: v1
kind: Pod
metadata:
  name: batch
spec:
  nodeName: node-2
  containers:
    - name: main
      image: example.test/batch:1
      resources:
        requests: {cpu: 3800m}
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: logs
spec:
  selector:
    matchLabels: {app: logs}
  template:
    metadata:
      labels: {app: logs}
    spec:
      containers:
        - name: main
          image: example.test/logs:1
          resources:
            requests: {cpu: 500m}
