# podplan drain node-1 --nodes 2x4cpu/16Gi -f drain-refuses-pod.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 2
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      volumes:
        - name: cache
          emptyDir: {}
      containers:
        - name: main
          image: example.test/web:1
