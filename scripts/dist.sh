#!/usr/bin/env bash
# Packs what `make site types` has built into dist/, or into the folder that is given.
source "$(dirname "$0")/common.sh"

mkdir -p "${1:-dist}"
out=$(cd "${1:-dist}" && pwd)
version=$(node -p 'require("./wasm/pkg/package.json").version')
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

cp -R www/dist "$work/toyc-site"
tar -czf "$out/toyc-site-$version.tar.gz" -C "$work" toyc-site
cp www/dist/toyc-offline.html "$out"

cp -R wasm/npm "$work/npm"
cp wasm/pkg/{toyc.js,toyc_bg.wasm} LICENSE "$work/npm"
# Node's way of resolving imports wants their extensions.
imports='s#from "(\.\./\.\./www/src/core/types|\.)/([A-Za-z]+)"#from "FOLDER/\2.js"#'
echo '/// <reference lib="esnext.disposable" />' >"$work/npm/toyc.d.ts"
sed -E "${imports/FOLDER/./types}" wasm/pkg/toyc.d.ts >>"$work/npm/toyc.d.ts"
mkdir "$work/npm/types"
for type in www/src/core/types/*.ts; do
  sed -E "${imports/FOLDER/.}" "$type" >"$work/npm/types/$(basename "$type" .ts).d.ts"
done
cd "$work/npm"
npm pkg set "version=$version"
npm pack --silent --pack-destination "$out"
