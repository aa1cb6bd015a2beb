# What recording costs. CAPTURE_FLAGS takes the script's options, as in CAPTURE_FLAGS='--only calls'.

.PHONY: bench-capture
bench-capture: frameworks
	@scripts/system-packages bench
	@$(SUBMAKE) -s all
	python3 -B tests/bench/capture_cost.py $(CAPTURE_FLAGS)
