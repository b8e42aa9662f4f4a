#!/usr/bin/env bash
# Builds wasm/pkg. The tools that it lacks go into the user's cache folder, for all checkouts.
# With --dev it builds incrementally: much sooner, but larger and slower.
source "$(dirname "$0")/common.sh"

cache=${XDG_CACHE_HOME:-$HOME/.cache}/toyc
target=wasm32-unknown-unknown
conda_rust=1.96.0

has_wasm_target() { [ -d "$(rustc --print target-libdir --target $target)" ]; }

has cargo || fail "toyc needs Rust 1.95 or later: see https://rustup.rs"

# A toolchain from conda-forge serves this build alone. `rustup` comes last because it can hang
# behind a proxy.
if ! has_wasm_target; then
  PATH=$cache/rust/bin:$PATH
  if ! has_wasm_target && has micromamba; then
    micromamba create --yes --quiet --prefix "$cache/rust" --channel conda-forge \
      "rust=$conda_rust" "rust-std-$target=$conda_rust" wasm-pack
    hash -r
  fi
  if ! has_wasm_target && has rustup; then
    if has timeout; then timeout 180 rustup target add $target; else rustup target add $target; fi || true
  fi
  has_wasm_target || fail "Rust has no $target target: add it, or put micromamba on PATH"
fi

# These two run for only seconds, and build several times faster unoptimized.
PATH=$PATH:$cache/wasm-pack/bin
has wasm-pack || cargo install --locked --debug --root "$cache/wasm-pack" wasm-pack

# The command must have exactly the version of the library.
version=$(cargo pkgid --locked wasm-bindgen | sed 's/.*@//')
PATH=$cache/wasm-bindgen-$version/bin:$PATH
if [ "$(wasm-bindgen --version 2>/dev/null)" != "wasm-bindgen $version" ]; then
  CARGO_PROFILE_DEV_DEBUG=false cargo install --locked --debug --root "$cache/wasm-bindgen-$version" \
    --version "$version" --bin wasm-bindgen wasm-bindgen-cli
fi

build() {
  local pack=(wasm-pack --quiet build --mode no-install --target web --out-dir "$PWD/wasm/pkg")
  export CARGO_TARGET_DIR=$PWD/target/wasm
  "${pack[@]}" wasm/basic --out-name basic "$@" --locked
  "${pack[@]}" wasm --out-name toyc "$@" --locked
}

if [ "${1:-}" = --dev ]; then
  build --dev --
else
  # Panic messages would otherwise publish the builder's home folder.
  remap="--remap-path-prefix=${CARGO_HOME:-$HOME/.cargo}=cargo"
  # wasm-bindgen reads this section, which stripping would remove.
  keep=-Clink-arg=--keep-section=target_features
  build --profile page -- --config "target.$target.rustflags=['$remap', '$keep']"
fi
