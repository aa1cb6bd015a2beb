# The page's size, and the time to make and to open it.

.PHONY: bench-page
bench-page:
	@scripts/system-packages build simulator
	@scripts/cuda-headers >/dev/null
	@$(SUBMAKE) -s all sim $(BUILD)/generate-ranks
	python3 -B tests/bench/page_speed.py "$(TRACES)"
