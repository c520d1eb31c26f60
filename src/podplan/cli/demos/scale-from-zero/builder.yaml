apiVersion: apps/v1
kind: Deployment
metadata:
  name: builder
spec:
  replicas: 1
  selector:
    matchLabels:
      app: builder
  template:
    metadata:
      labels:
        app: builder
    spec:
      nodeSelector:
        kubernetes.io/os: windows
      containers:
        - name: main
          image: example.test/builder:1
          resources:
            requests: {cpu: "7", memory: 13Gi}
            # On EKS, a webhook adds this to every Windows pod.
            limits: {vpc.amazonaws.com/PrivateIPv4Address: "1"}
