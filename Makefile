# `make run` serves the playground and `make test` checks everything. Both install what is missing.

PORT ?= 4173
# Otherwise cargo finds make's job server named in MAKEFLAGS, cannot reach it, and warns.
export CARGO_MAKEFLAGS =
NPX = cd www && npx --no-install

.PHONY: bench check-mir dist fuzz run screenshot site dev cli wasm types test lint test-rust test-browser format packages test-programs test-tools

run: site
	$(NPX) vite preview --port $(PORT)

# The static site, in www/dist.
site: wasm packages
	$(NPX) vite build
	$(NPX) vite build --mode one-file

# The site's archive, the one-file page and the npm package, in dist/.
dist: site types
	scripts/dist.sh

# The README's picture.
screenshot: site test-tools
	$(NPX) playwright test --config bench screenshot.spec

# The page with hot reloading. After a change to the Rust code, `make wasm` again.
dev: wasm types packages
	$(NPX) vite

# The command line, as target/release/toyc.
cli:
	cargo build --locked --release

# Looks for the fault in rustc that docs/architecture.md describes.
check-mir:
	cargo rustc --locked --release -p toyc --lib -- --emit=mir,link
	python3 scripts/check-mir.py target/release/deps

# `make bench ONLY="toy size"` runs some of them.
bench: cli
	python3 scripts/bench $(ONLY)

# `make fuzz FOR=60 ONLY="c ir"` gives each of some targets that many seconds.
fuzz: cli
	scripts/fuzz.sh $(or $(FOR),600) $(ONLY)

# `make site WASM=--dev` is quicker while you work on the Rust code.
wasm:
	scripts/build-wasm.sh $(WASM)

# The page's TypeScript types, from the Rust ones.
types:
	cargo test --locked --lib --quiet export_bindings

# Much of the WebAssembly build uses one core, so the native one runs beside it.
test:
	$(MAKE) -j2 wasm types packages test-programs test-tools
	$(MAKE) -o wasm -o types lint test-rust test-browser

test-programs:
	cargo test --locked --no-run

lint: wasm types packages
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	$(NPX) biome check --error-on-warnings
	$(NPX) tsc

test-rust: test-tools
	cargo test --locked

# One of them compares the page's machine code with that of target/debug/toyc.
test-browser: site types test-programs test-tools
	$(NPX) playwright test

format: packages
	cargo fmt --all
	$(NPX) biome check --write

packages: www/node_modules/.package-lock.json

www/node_modules/.package-lock.json: www/package-lock.json
	scripts/install-packages.sh

test-tools:
	scripts/install-test-tools.sh
