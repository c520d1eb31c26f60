# podplan fail node-1 --nodes 3x4cpu/16Gi -f pod-stranded-on-lost-node.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 3
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      tolerations:
        - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute}
      containers:
        - name: main
          image: example.test/web:1
