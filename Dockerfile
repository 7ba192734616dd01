# An image that holds one static binary and nothing else.
#
#   from source:             docker build -t localhost/gatewright:0.1.0 .
#   from DIR/gatewright:     docker build -t localhost/gatewright:0.1.0 --build-context binary=DIR .

FROM docker.io/library/rust:1.95-bookworm AS build
WORKDIR /src
COPY . .
# With --target, the flag spares build scripts and macros, which cannot be static.
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/src/target \
    target="$(rustc --print host-tuple)" && \
    RUSTFLAGS='-C target-feature=+crt-static' cargo build --release --locked --target "$target" && \
    cp "target/$target/release/gatewright" /gatewright

FROM scratch AS binary
COPY --from=build /gatewright /gatewright

FROM scratch
LABEL org.opencontainers.image.title="Gatewright" \
      org.opencontainers.image.description="Serves any OpenAPI description as a compact, safe MCP server" \
      org.opencontainers.image.licenses="Apache-2.0"
COPY --from=binary --chmod=755 /gatewright /gatewright
USER 65532:65532
# Made for this user, so that a new volume mounted here is writable.
WORKDIR /var/lib/gatewright
ENV XDG_DATA_HOME=/var/lib
EXPOSE 8080
ENTRYPOINT ["/gatewright"]
