"""Tests read English, and no prices, whatever the developer's own environment asks for."""

import os

for name in list(os.environ):
    if name.startswith(("LC_", "LANGUAGE", "GPUWHY_LANG", "GPUWHY_PRICE")):
        del os.environ[name]
os.environ["LANG"] = "C.UTF-8"
