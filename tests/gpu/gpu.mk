# The hardware checks (docs/internals/hardware-checks.md).
#   test-gpu       runs them, and builds only binaries that are missing
#   rehearse-gpu   runs them on the simulated GPU, from a fresh bundle
#   gpu-bundle     binaries for a machine that lacks the compiler and the libraries

GPU_BINARIES := libgpuwhy.so gpuwhy demo gpu-probe.so
GPU_BUNDLE := $(BUILD)/gpu-bundle
GPU_PORTABLE := $(BUILD)/gpu-portable
GPU_RUNNER := python3 -B tests/gpu/run_checks.py
gpu_missing = $(filter-out $(wildcard $(1)/*),$(addprefix $(1)/,$(GPU_BINARIES)))
GPU_TO_BUILD = $(if $(call gpu_missing,$(GPU_BUNDLE)),$(call gpu_missing,$(BUILD)))

.PHONY: test-gpu rehearse-gpu gpu-bundle

# With no GPU there is nothing to build for, and the runner says why.
test-gpu:
	+@$(if $(GPU_TO_BUILD),! $(GPU_RUNNER) --has-gpu || $(SUBMAKE) -s $(GPU_TO_BUILD))
	@$(GPU_RUNNER) --build $(BUILD) $(GPU_CHECK_FLAGS)

rehearse-gpu: frameworks
	+@$(SUBMAKE) -s gpu-bundle
	@scripts/with-sim $(GPU_RUNNER) --build $(BUILD) $(GPU_CHECK_FLAGS)

# The old kind of search path, because it also applies to what the libraries in lib/ need.
gpu-bundle:
	@scripts/system-packages build
	+@$(SUBMAKE) -s BUILD=$(GPU_PORTABLE) $(addprefix $(GPU_PORTABLE)/,$(GPU_BINARIES)) \
		LDFLAGS='-Wl,--disable-new-dtags,-rpath,\$$$$ORIGIN/lib'
	@CC='$(CC)' tests/gpu/bundle $(GPU_BUNDLE) $(addprefix $(GPU_PORTABLE)/,$(GPU_BINARIES))

$(BUILD)/gpu-probe.so: tests/gpu/probe.c protocol/cupti_abi.h
	@mkdir -p $(@D)
	$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) $(WERROR) -O2 -g $(PRELOAD_INCLUDES) -shared -fPIC -o $@ $< -ldl
