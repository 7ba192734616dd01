# The operator's one variable names the gateways' image. This has `images` rewrite it too, in overlays as well.
images:
  - kind: Deployment
    path: spec/template/spec/containers[]/env[]/value
