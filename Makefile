# `make demo` and `make test` work on a fresh Debian 12 machine that has Rust.

PACKAGES = llvm-22-dev llvm-22-tools libmlir-22-dev mlir-22-tools flang-22 libflang-22-dev \
	libclang-22-dev clang-22 libpolly-22-dev lld-22 libzstd-dev zlib1g-dev g++ cmake ninja-build
TEST_PACKAGES = python3-venv libopenmpi-dev openmpi-bin libmpich-dev mpich
BENCH_PACKAGES = libopenmpi-dev openmpi-bin libsimgrid-dev gfortran time

SUDO = $(if $(filter 0,$(shell id -u)),,sudo)

.PHONY: build demo test lint bench packages

# A prerequisite is made once, so the goals decide what it installs.
PACKAGES += $(if $(filter test lint,$(MAKECMDGOALS)),$(TEST_PACKAGES))
PACKAGES += $(if $(filter bench,$(MAKECMDGOALS)),$(BENCH_PACKAGES))

build: packages
	cargo build --release --locked

demo: build
	target/release/ccopt run examples/heat.f90 -n 64 --net torus:8x8

test: packages
	cargo test --workspace --locked --no-fail-fast

bench: packages
	cargo bench --locked --bench kernels

lint: packages target/venv/bin/ruff
	target/venv/bin/ruff check --no-cache
	target/venv/bin/ruff format --no-cache --check lit-tests
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --locked -- -D warnings

target/venv/bin/ruff: | packages
	/usr/bin/python3 -m venv target/venv
	target/venv/bin/pip install --quiet ruff==0.17.8

packages:
	@missing=$$(for package in $(PACKAGES); do \
		dpkg-query --show --showformat='$${db:Status-Status}\n' $$package 2>/dev/null \
			| grep -qx installed || echo $$package; \
	done); \
	if [ -n "$$missing" ]; then \
		echo "Installing the Debian packages that ccopt needs:" $$missing; \
		$(SUDO) apt-get update && \
		$(SUDO) env DEBIAN_FRONTEND=noninteractive \
			apt-get install --yes --no-install-recommends $$missing; \
	fi
