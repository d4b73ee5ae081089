# `make demo` and `make test` work on a fresh Debian 12 machine that has Rust.

LLVM_PACKAGES = llvm-22-dev llvm-22-tools libmlir-22-dev mlir-22-tools flang-22 libflang-22-dev \
	libclang-22-dev clang-22 libpolly-22-dev lld-22 libzstd-dev zlib1g-dev g++ cmake ninja-build
MPI_PACKAGES = libopenmpi-dev openmpi-bin libsimgrid-dev
TEST_PACKAGES = $(MPI_PACKAGES) python3-venv libmpich-dev mpich \
	chromium chromium-driver python3-selenium python3-scipy
BENCH_PACKAGES = $(MPI_PACKAGES) libopenblas-serial-dev gfortran time

SUDO = $(if $(filter 0,$(shell id -u)),,sudo)

PREFIX = $(HOME)/.local
TOOLS = ccopt ccopt-fc ccopt-cc ccopt-cxx ccopt-opt
BUILT = target/release
NAME = ccopt-$(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)-$(shell uname -m)-linux
STAGE = $(BUILT)/package/$(NAME)

# `make LLVM=PREFIX` builds with the LLVM 22 in that prefix, and installs no Debian package.
ifdef LLVM
export MLIR_SYS_220_PREFIX = $(LLVM)
export TABLEGEN_220_PREFIX = $(LLVM)
export LLVM_SYS_221_PREFIX = $(LLVM)
else
PACKAGES = $(LLVM_PACKAGES)
endif

.PHONY: build demo package install test test-install lint bench packages

# A prerequisite is made once, so the goals decide what it installs.
PACKAGES += $(if $(filter test lint,$(MAKECMDGOALS)),$(TEST_PACKAGES))
PACKAGES += $(if $(filter bench,$(MAKECMDGOALS)),$(BENCH_PACKAGES))
ifndef LLVM
PACKAGES += $(if $(filter demo,$(MAKECMDGOALS)),$(MPI_PACKAGES))
endif

build: packages
	cargo build --release --locked

demo: build
	target/release/ccopt run examples/heat.f90 -n 64 --net torus:8x8

package: build
	rm -rf $(STAGE)
	mkdir -p $(STAGE)/bin $(STAGE)/share/ccopt $(STAGE)/share/bash-completion/completions
	for tool in $(TOOLS); do strip -o $(STAGE)/bin/$$tool $(BUILT)/$$tool || exit; done
	cp -R README.md CHANGELOG.md LICENSE docs examples $(STAGE)/share/ccopt
	$(BUILT)/ccopt completions bash > $(STAGE)/share/bash-completion/completions/ccopt
	tar -C $(dir $(STAGE)) -c $(NAME) | gzip --fast > $(STAGE).tar.gz

install: package
	mkdir -p '$(PREFIX)'
	tar -xf $(STAGE).tar.gz -C '$(PREFIX)' --strip-components=1 --no-same-owner --no-overwrite-dir

test-install: packages
	cargo test --locked --test from_source

test: packages target/jax/bin/python3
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

# The tests compile JAX programs, and read their HLO.
target/jax/bin/python3: | packages
	/usr/bin/python3 -m venv target/jax
	target/jax/bin/pip install --quiet jax==0.10.2 || { rm -r target/jax; false; }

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
