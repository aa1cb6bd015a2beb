# `make install`, `make uninstall` and `make dist` (docs/how-to/install.md).

PREFIX ?= /usr/local
DIST ?= dist
LDCONFIG ?= ldconfig

# make expands no tilde in PREFIX=~/.local, and nor does every shell.
INSTALL_PREFIX = $(if $(filter ~ ~/%,$(PREFIX)),$(HOME)$(PREFIX:~%=%),$(PREFIX))
INSTALL_ROOT = $(DESTDIR)$(INSTALL_PREFIX)
LOADER_CACHE = $(if $(DESTDIR),:,LDCONFIG='$(LDCONFIG)' packaging/loader-cache)

.PHONY: install install-files uninstall dist

install:
	@test -e $(BUILD)/gpuwhy || scripts/system-packages build || \
		{ echo "Without root, 'pip install .' and 'make dist' need none of them." >&2; exit 1; }
	@$(SUBMAKE) -s install-files
	@$(LOADER_CACHE) add "$(INSTALL_PREFIX)"

# install(1) makes new files, so a job that has the old library mapped is unharmed.
install-files: all
	install -D -m 755 $(BUILD)/gpuwhy "$(INSTALL_ROOT)/bin/gpuwhy"
	install -D -m 755 $(BUILD)/libgpuwhy.so "$(INSTALL_ROOT)/lib/libgpuwhy.so"
	install -D -m 644 docs/gpuwhy.1 "$(INSTALL_ROOT)/share/man/man1/gpuwhy.1"

uninstall:
	rm -f "$(INSTALL_ROOT)/bin/gpuwhy" "$(INSTALL_ROOT)/lib/libgpuwhy.so" \
		"$(INSTALL_ROOT)/share/man/man1/gpuwhy.1"
	@$(LOADER_CACHE) remove "$(INSTALL_PREFIX)"

dist:
	@packaging/dist "$(DIST)"
