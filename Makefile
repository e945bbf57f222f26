# A thin front for CMake's presets.

# The system's Python, since that is the one that sees Debian's pytest and pyopencl.
export PYTHON ?= $(firstword $(wildcard /usr/bin/python3) python3)
CONFIGURE_FLAGS = $(if $(CI),-DACCELKIT_WERROR=ON)

# Many tests wait for a program, so one worker more than there are cores keeps them busy.
PYTEST = $(PYTHON) -m pytest -n $$(($$(nproc) + 1))

PREFIX ?= /usr/local

.PHONY: build install package demo test test-full test-sanitize test-build lint format fuzz bench \
  gpu-check clean

build:
	@scripts/install-packages build
	@scripts/get-cuda-headers
	cmake --preset release $(CONFIGURE_FLAGS) >/dev/null
	cmake --build --preset release

install: build
	cmake --install build --strip --prefix "$(PREFIX)"

# A .deb, a tarball and a wheel, in build/packages: see docs/install.md.
package:
	@scripts/install-packages package
	@$(MAKE) --no-print-directory build
	packaging/build-portable
	rm -rf build/packages
	$(PYTHON) -B packaging/package.py deb build build/packages
	$(PYTHON) -B packaging/package.py portable build/package/portable build/packages

demo:
	@scripts/install-packages demo
	@$(MAKE) --no-print-directory build
	build/bin/accelkit profile --force -o build/demo.accelkit -- build/examples/heat

test-build:
	@scripts/install-packages test
	@scripts/get-nvtx-headers
	@scripts/get-perfetto >/dev/null
	@scripts/get-dataframes >/dev/null
	@scripts/get-cuda-headers test
	cmake --preset test $(CONFIGURE_FLAGS) >/dev/null
	cmake --build --preset test

test: test-build
	scripts/run-unit-tests build
	$(PYTEST) -m 'not slow'

test-full: test
	@scripts/install-packages full
	@$(MAKE) --no-print-directory package
	NSYS=$$(scripts/get-nsys) TORCH_PYTHON=$$(scripts/get-torch) $(PYTHON) -m pytest -m slow
	$(if $(wildcard ../shared/checks),python3 -B ../shared/checks/search.py build/bin/accelkit 2>/dev/null)

# Collectors cannot be loaded with ASan into programs that lack it, so their tests are left out.
test-sanitize:
	@scripts/install-packages test
	cmake --preset sanitize $(CONFIGURE_FLAGS) >/dev/null
	cmake --build --preset sanitize
	scripts/run-unit-tests build/sanitize
	ACCELKIT_BUILD=build/sanitize $(PYTEST) -m 'not slow and not records' tests/reports tests/cli \
	  tests/engine tests/replay tests/readers tests/memory/test_tensors.py tests/place/test_devices.py tests/place/test_plan.py \
	  tests/query tests/tune/test_spec.py tests/tune/test_verify.py

lint:
	@scripts/lint

format:
	@scripts/get-linters
	git ls-files -co --exclude-standard '*.c' '*.cpp' '*.cu' '*.h' '*.js' | xargs clang-format-19 -i
	build/deps/lint/bin/ruff format --quiet .

# Each target for ten minutes.
fuzz: test-build
	@scripts/install-packages full
	fuzz/run

# make bench DATA=folder, where the folder has the files that docs/performance.md names.
# KERNEL_TUNER=folder names a checkout of Kernel Tuner, for its example kernels.
bench: test-build
	@scripts/install-packages full
	$(PYTHON) bench/start_up.py $(if $(DATA),"$(DATA)"/topologies/*.xml)
	"$$(scripts/get-torch)" bench/inference.py
	$(PYTHON) bench/overhead.py
	$(PYTHON) bench/native_stacks.py
	"$$(scripts/get-torch)" bench/torch_operators.py
	"$$(scripts/get-torch)" bench/torch_step.py
	$(PYTHON) bench/cuda_launches.py
	$(PYTHON) bench/machine.py
	$(PYTHON) bench/hang.py
	$(PYTHON) bench/hpcc.py
	$(PYTHON) bench/oclgrind.py
	$(PYTHON) bench/tuner.py
	$(PYTHON) bench/verify.py
	$(PYTHON) bench/diff_run.py
	$(PYTHON) bench/clocks.py
	$(PYTHON) bench/predictions.py "$$(scripts/get-torch)"
ifdef KERNEL_TUNER
	"$$(scripts/get-kernel-tuner)" bench/kernel_tuning.py "$(KERNEL_TUNER)/examples/opencl"
endif
ifdef DATA
	$(PYTHON) bench/reports.py --nsys "$$(scripts/get-nsys)" "$(DATA)/traces/nsight"
	$(PYTHON) bench/scale.py "$(DATA)/traces/nsight"
	"$$(scripts/get-dataframes)" bench/query.py "$(DATA)/traces/nsight"
	$(PYTHON) bench/replay.py "$(DATA)/traces/nsight"
	$(PYTHON) bench/page.py "$(DATA)/traces/nsight"
	$(PYTHON) bench/kineto.py "$(DATA)/traces/kineto/nv_ns_resolution.json.gz" \
	  --peer "$$(scripts/get-hta)" --sizes "$(DATA)/traces/kineto/nv_cuda_graph.json"
endif

# A pack that runs every hardware test on a machine with an NVIDIA GPU: see docs/cuda.md.
gpu-check: build
	@scripts/install-packages package
	gpu-check/make-pack

clean:
	rm -rf build
