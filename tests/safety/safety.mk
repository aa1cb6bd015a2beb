# CPYTHON_FLAGS takes the script's options and module names, as in CPYTHON_FLAGS=test_os.
.PHONY: test-cpython
test-cpython:
	@scripts/system-packages build simulator cpython
	@$(SUBMAKE) -s all
	python3 -B tests/safety/cpython_suite.py --build $(BUILD) $(CPYTHON_FLAGS)
