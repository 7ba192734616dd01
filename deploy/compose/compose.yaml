# A gateway on one machine, for an API that needs no credential. For one that does, add credential.yaml.
#
#   mkdir -m 700 secrets && gatewright token --output secrets/token && chmod 644 secrets/token
#   OPENAPI_URL=https://api.example.com/openapi.json BASE_URL=https://api.example.com docker compose up -d
#
# The container's user must be able to read the file, and the folder keeps other users of this machine out.
name: gatewright

services:
  gateway:
    image: ${IMAGE:-localhost/gatewright:0.1.0}
    build: ../..
    command: [serve]
    environment:
      GATEWRIGHT_OPENAPI: ${OPENAPI_URL:?give the address of the description}
      GATEWRIGHT_BASE_URL: ${BASE_URL:?give the address of the API}
      GATEWRIGHT_WRITES: ${WRITES:-disabled}
      GATEWRIGHT_LISTEN: 0.0.0.0:8080
      GATEWRIGHT_TOKEN_FILE: /run/secrets/token
      GATEWRIGHT_STATE: /var/lib/gatewright/state.db
    secrets: [token]
    volumes: ["state:/var/lib/gatewright"]
    ports: ["127.0.0.1:${PORT:-8080}:8080"]
    healthcheck:
      test: [CMD, /gatewright, ready]
      interval: 10s
      timeout: 5s
      start_period: 30s
    restart: unless-stopped
    stop_grace_period: 40s
    user: "65532:65532"
    read_only: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    deploy:
      resources:
        limits: {cpus: "1", memory: 512M, pids: 256}
    logging:
      driver: local

secrets:
  token:
    file: secrets/token

volumes:
  state:
