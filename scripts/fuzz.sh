#!/usr/bin/env bash
# Usage: fuzz.sh SECONDS [TARGET...]. Fuzzes each target for that long, and goes on after a crash.
# The corpus and the inputs that fail stay in target/fuzz. It needs a C++ compiler, for libFuzzer.
source "$(dirname "$0")/common.sh"

seconds=$1
shift
[ $# -gt 0 ] || set -- toy c ir assembly links emulator
toyc=target/release/toyc
host=$(rustc --print host-tuple)
most_bytes=2000

# Naming the target keeps these flags away from build scripts. The dev profile checks for overflow.
coverage="-Cpasses=sancov-module -Cllvm-args=-sanitizer-coverage-level=3"
coverage+=" -Cllvm-args=-sanitizer-coverage-inline-8bit-counters -Cllvm-args=-sanitizer-coverage-pc-table"
RUSTFLAGS="--cfg fuzzing $coverage" cargo build --locked --package toyc-fuzz --example fuzz \
  --features libfuzzer --target "$host"

# Usage: seed TARGET FOLDER. Makes seeds from the fixtures.
seed() {
  find fixtures -type f -size "-${most_bytes}c" | while read -r file; do
    local seed="$2/${file//\//-}"
    case "$1:$file" in
      toy:*.toy | c:*.c | ir:*.ir | assembly:*.s) cp "$file" "$seed" ;;
      ir:*.toy | ir:*.c) $toyc --emit=tac "$file" -o "$seed.tac" && $toyc -O2 --emit=ssa "$file" -o "$seed" ;;
      assembly:*.c) gcc -S "$file" -o "$seed.att" && gcc -S -O2 -masm=intel "$file" -o "$seed" ;;
      links:fixtures/examples/*.toy) $toyc share "$file" | cut -d'#' -f2 | tr -d '\n' >"$seed" ;;
      emulator:*.c) $toyc -c -O3 -mavx2 "$file" -o "$seed" && objcopy -O binary -j .text "$seed" ;;
    esac 2>/dev/null || true
  done
  case $1 in
    assembly) split -l 5 compiler-core/tests/suite/assembly/forms.s "$2/forms-" ;;
    links) echo '{"language":"c","text":"\u00e9\n","line":1,"view":"run","views":{"a":[1.5]}}' >"$2/json" ;;
  esac
}

for target in "$@"; do
  folder=target/fuzz/$target
  if [ ! -d "$folder" ]; then
    mkdir -p "$folder/corpus" "$folder/failures"
    seed "$target" "$folder/corpus"
  fi
  TOYC_FUZZ=$target "target/$host/debug/examples/fuzz" "$folder/corpus" -artifact_prefix="$folder/failures/" \
    -max_total_time="$seconds" -max_len=$most_bytes -timeout=10 -rss_limit_mb=2048 \
    -fork=1 -ignore_crashes=1 -ignore_timeouts=1 -ignore_ooms=1 || true
done

failures=$(find target/fuzz/*/failures -type f)
[ -z "$failures" ] || fail "these inputs failed:"$'\n'"$failures"
