# On a tag such as v0.1.0: static binaries and an image for amd64 and arm64, and the chart.
name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  binary:
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04, target: x86_64-unknown-linux-gnu}
          - {arch: arm64, runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-gnu}
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - name: Build
        env:
          RUSTUP_TOOLCHAIN: "1.95"
          RUSTFLAGS: -C target-feature=+crt-static
          TARGET: ${{ matrix.target }}
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
          cargo build --release --locked --target "$TARGET"
          cp "target/$TARGET/release/gatewright" .
      - name: Check that the tag is the binary's version
        run: test "$(./gatewright --version)" = "gatewright ${GITHUB_REF_NAME#v}"
      - name: Pack
        env:
          ARCH: ${{ matrix.arch }}
        run: tar -czf "gatewright-${GITHUB_REF_NAME#v}-linux-$ARCH.tar.gz" gatewright LICENSE README.md
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.arch }}
          path: gatewright-*.tar.gz

  publish:
    needs: binary
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
    steps:
      - uses: actions/checkout@v4
        with: {persist-credentials: false}
      - uses: actions/download-artifact@v4
        with: {path: dist, merge-multiple: true}
      - uses: azure/setup-helm@v4
      - name: Name the release
        run: |
          {
            echo "VERSION=${GITHUB_REF_NAME#v}"
            echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}"
          } >>"$GITHUB_ENV"
      - name: Push the image
        run: |
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          for arch in amd64 arm64; do
            mkdir "$RUNNER_TEMP/$arch"
            tar -xzf "dist/gatewright-$VERSION-linux-$arch.tar.gz" -C "$RUNNER_TEMP/$arch" gatewright
            docker buildx build --platform "linux/$arch" --build-context "binary=$RUNNER_TEMP/$arch" \
              --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" \
              --tag "$IMAGE:$VERSION-$arch" --push .
          done
          docker buildx imagetools create --tag "$IMAGE:$VERSION" "$IMAGE:$VERSION-amd64" "$IMAGE:$VERSION-arm64"
      - name: Push the chart
        run: |
          sed -i "s|repository: localhost/gatewright|repository: $IMAGE|" charts/gatewright/values.yaml
          helm package charts/gatewright --version "$VERSION" --app-version "$VERSION" --destination dist
          helm registry login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          helm push "dist/gatewright-$VERSION.tgz" "oci://ghcr.io/${GITHUB_REPOSITORY_OWNER,,}/charts"
      - name: Publish
        run: |
          (cd dist && sha256sum gatewright-* >SHA256SUMS)
          gh release create "$GITHUB_REF_NAME" dist/* --verify-tag --generate-notes
