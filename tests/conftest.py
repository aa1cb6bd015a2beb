"""Tests read English, and no prices, whatever the developer's own environment asks for."""

import os

os.environ["GPUWHY_LANG"] = "en"
os.environ.pop("GPUWHY_PRICE", None)
