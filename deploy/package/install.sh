#!/usr/bin/env bash
# Lays out the package's files. rattler-build then points the binary's rpath at the package's own lib/.
set -euo pipefail
cd "$RECIPE_DIR"

share=$PREFIX/share
mkdir -p "$PREFIX/bin" "$share"/{doc/mekiki,bash-completion/completions,zsh/site-functions,fish/vendor_completions.d}
install -s mekiki "$PREFIX/bin/"
install -m 644 LICENSE NOTICE "$share/doc/mekiki/"
./mekiki completions bash >"$share/bash-completion/completions/mekiki"
./mekiki completions zsh >"$share/zsh/site-functions/_mekiki"
./mekiki completions fish >"$share/fish/vendor_completions.d/mekiki.fish"
