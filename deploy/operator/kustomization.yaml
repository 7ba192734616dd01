# The operator without Helm: set the image below, then `kubectl apply -k deploy/operator`.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources: [namespace.yaml, crd.yaml, operator.yaml]
images:
  - name: localhost/gatewright
    newName: localhost/gatewright
    newTag: 0.1.0
configurations: [image-fields.yaml]
