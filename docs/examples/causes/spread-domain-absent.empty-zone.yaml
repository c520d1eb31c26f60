# podplan apply -f spread-domain-absent.empty-zone.yaml --node-groups spread-domain-absent.empty-zone.groups.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 6
  selector:
    matchLabels: {app: web}
  template:
    metadata:
      labels: {app: web}
    spec:
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: topology.kubernetes.io/zone
          whenUnsatisfiable: DoNotSchedule
          labelSelector:
            matchLabels: {app: web}
      containers:
        - name: main
          image: example.test/web:1
          resources:
            requests: {cpu: 100m}
