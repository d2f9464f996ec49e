# Every target installs what it needs on Debian or Ubuntu: system packages, and a .venv.
#
#   make run [MODEL=model.onnx]            the digits example, or any model on made-up inputs
#   make test                              all the tests
#   make lint                              formatting, clang-tidy, ruff and mypy
#   make bench [CASES=...] [THREADS=...]   Braze beside its peers

PACKAGES := g++ cmake ninja-build lld llvm-19-dev libzstd-dev zlib1g-dev libfmt-dev libcli11-dev \
  libprotozero-dev libre2-dev libcereal-dev libxxhash-dev nlohmann-json3-dev \
  libgtest-dev libgmock-dev python3-dev python3-venv
BIN := $(CURDIR)/.venv/bin
THREADS := 1 2
JOBS := $(shell nproc)
export PYTHONPATH := $(CURDIR)/build/python

.PHONY: build run test test-install lint format bench packages
.PRECIOUS: .venv/group-%

build: build/build.ninja
	@ninja -C build -j $(JOBS)

run: build
ifdef MODEL
	@build/braze run --sample "$(MODEL)"
else
	@"$(BIN)/python" examples/digits.py build/digits.onnx
endif

test: build .venv/group-test
	@ninja -C build -j $(JOBS) braze_tests
	ctest --test-dir build --output-on-failure -j $(JOBS)
	"$(BIN)/pytest" -q -n $(JOBS)

# Installs the package as a user would, but from the objects that are already built, and runs it.
test-install: build .venv/group-test
	rm -rf build/installed
	"$(BIN)/pip" install -q . --no-deps --no-build-isolation -C build-dir=build -t build/installed
	cd build/installed && export PYTHONPATH=$$PWD && \
	  "$(BIN)/python" ../../examples/digits.py && bin/braze run --sample digits.onnx && \
	  "$(BIN)/python" ../../examples/experts.py

bench: build .venv/group-bench
	"$(BIN)/python" -m bench $(CASES) --threads $(THREADS) --chart build/speed.svg
ifndef CASES
	"$(BIN)/python" -m bench.llama
endif

lint: build/build.ninja .venv/group-lint .venv/group-test
	@scripts/install-packages clang-format-19 clang-tidy-19
	git ls-files '*.h' '*.cpp' | xargs clang-format-19 --dry-run --Werror
	"$(BIN)/ruff" format --check
	"$(BIN)/ruff" check
	"$(BIN)/mypy"
	git ls-files '*.cpp' | xargs -n 1 -P $(JOBS) clang-tidy-19 -p build --quiet

format: build .venv/group-lint
	"$(BIN)/python" -m nanobind.stubgen -q -P -m braze._arrays -o python/braze/_arrays.pyi
	@scripts/install-packages clang-format-19
	git ls-files '*.h' '*.cpp' | xargs clang-format-19 -i
	"$(BIN)/ruff" format

packages:
	@scripts/install-packages $(PACKAGES)

.venv/ready: | packages
	python3 -m venv .venv
	"$(BIN)/pip" install -q 'pip>=25.1'
	@touch $@

.venv/group-%: pyproject.toml | .venv/ready
	"$(BIN)/pip" install -q --group run --group $*
	@touch $@

build/build.ninja: | .venv/group-run packages
	cmake -S . -B build -G Ninja -DCMAKE_BUILD_TYPE=Release -DBRAZE_TESTS=ON \
	  -DPython_EXECUTABLE="$(BIN)/python"
