"""terraform plan for Kubernetes pod placement."""
