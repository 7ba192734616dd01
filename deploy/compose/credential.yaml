# Adds the upstream's credential, from the file secrets/credential:
#
#   docker compose -f compose.yaml -f credential.yaml up -d
services:
  gateway:
    environment:
      GATEWRIGHT_CREDENTIAL_FILE: /run/secrets/credential
    secrets: [credential]

secrets:
  credential:
    file: secrets/credential
