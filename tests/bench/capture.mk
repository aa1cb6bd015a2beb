# What recording costs. CAPTURE_FLAGS takes the script's options, as in CAPTURE_FLAGS='--only calls'.

.PHONY: bench-capture
bench-capture: frameworks
	@scripts/system-packages bench
	@$(SUBMAKE) -s all
	python3 -B tests/bench/capture_cost.py $(CAPTURE_FLAGS)

# Likewise OVERHEAD_FLAGS, as in OVERHEAD_FLAGS='launch_bound short'.
.PHONY: bench-overhead
bench-overhead: frameworks
	@scripts/frameworks --programs
	@$(SUBMAKE) -s all
	python3 -B tests/bench/overhead.py $(OVERHEAD_FLAGS)
