#!/usr/bin/env bash
# Installs the browser that the tests drive and the programs that they compare toyc with.
source "$(dirname "$0")/common.sh"

missing=()
has gcc || missing+=(gcc libc6-dev)
has gdb || missing+=(gdb)
has clang-19 || missing+=(clang-19)
has csmith && [ -d /usr/include/csmith ] || missing+=(csmith libcsmith-dev)
has "${CHROMIUM:-chromium}" || missing+=(chromium)
[ ${#missing[@]} -gt 0 ] || exit 0

advice="the tests need these, under their Debian names: ${missing[*]}"
has apt-get || fail "$advice"
as_root=(env DEBIAN_FRONTEND=noninteractive)
if [ "$(id -u)" != 0 ]; then
  has sudo || fail "$advice"
  as_root=(sudo "${as_root[@]}")
fi
echo "Installing ${missing[*]}"
"${as_root[@]}" apt-get update -qq || fail "$advice"
"${as_root[@]}" apt-get install -qq --yes --no-install-recommends "${missing[@]}" || fail "$advice"
