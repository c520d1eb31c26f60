- id: podplan-check
  name: podplan check
  description: Reports what a change to Kubernetes manifests adds or makes worse in drains, node losses and rollouts.
  entry: podplan check
  language: python
  # Manifests are judged together, so `args` names them and the cluster: [-f, deploy/, --nodes, "3xm5.large,zones=3"].
  pass_filenames: false
  files: '\.(ya?ml|json)$'
  require_serial: true
