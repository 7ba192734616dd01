"""The operator and its chart on a real Kubernetes node. `.ci/cluster` runs these tests."""
