# podplan apply --nodes 3x4cpu/16Gi -f kubelet-refuses-pod.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      os: {name: windows}
      containers:
        - name: main
          image: example.test/web:1
