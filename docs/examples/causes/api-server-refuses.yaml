# podplan apply --nodes 3x4cpu/16Gi --kube-version 1.34 -f api-server-refuses.yaml
apiVersion: policy/v1beta1
kind: PodDisruptionBudget
metadata:
  name: web
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: web}
