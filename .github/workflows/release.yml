# Builds the program and the VS Code extension for each platform. A tag also drafts a release with them.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    strategy:
      fail-fast: false
      matrix:
        # The oldest Linux at hand, since a binary needs the glibc that it was built with.
        include:
          - { platform: linux-x64, runner: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { platform: linux-arm64, runner: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { platform: darwin-x64, runner: macos-15-intel, target: x86_64-apple-darwin }
          - { platform: darwin-arm64, runner: macos-15, target: aarch64-apple-darwin }
          - { platform: win32-x64, runner: windows-2022, target: x86_64-pc-windows-msvc, suffix: .exe }
    env:
      PLATFORM: ${{ matrix.platform }}
      TARGET: ${{ matrix.target }}
      PROGRAM: target/${{ matrix.target }}/release/mlir-lens${{ matrix.suffix }}
      # So that Windows needs no Visual C++ runtime.
      CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUSTFLAGS: -C target-feature=+crt-static
    steps:
      - name: Keep line endings, since some files are built into the program
        run: git config --global core.autocrlf false
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - name: Build
        run: |
          rustup toolchain install stable --profile minimal --target "$TARGET" --no-self-update
          cargo +stable build --release --locked --package mlir-lens --target "$TARGET"
      - name: Try the program
        run: |
          "$PROGRAM" check examples/squares.mlir
          "$PROGRAM" lower --to c examples/squares.mlir | grep sum_of_squares
      - name: Match the tag with the version
        if: github.ref_type == 'tag'
        run: test "$("$PROGRAM" --version)" = "mlir-lens ${GITHUB_REF_NAME#v}"
      - name: Pack the program
        run: |
          name=mlir-lens-$TARGET
          mkdir -p dist "$name/completions"
          cp "$PROGRAM" LICENSE README.md "$name"
          "$PROGRAM" man >"$name/mlir-lens.1"
          "$PROGRAM" schema >"$name/mlir-lens.schema.json"
          for pair in bash:mlir-lens.bash fish:mlir-lens.fish powershell:mlir-lens.ps1 zsh:_mlir-lens; do
            "$PROGRAM" completions "${pair%:*}" >"$name/completions/${pair#*:}"
          done
          if [[ $RUNNER_OS == Windows ]]; then
            7z a "dist/$name.zip" "$name"
          else
            tar -czf "dist/$name.tar.gz" "$name"
          fi
      - name: Pack the extension
        run: |
          mkdir -p editors/vscode/server
          cp "$PROGRAM" editors/vscode/server
          (cd editors/vscode && npm ci && npm run package -- --target "$PLATFORM")
          cp editors/vscode/dist/mlir-lens.vsix "dist/mlir-lens-$PLATFORM.vsix"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.platform }}
          path: dist
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum mlir-lens-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes mlir-lens-* SHA256SUMS
