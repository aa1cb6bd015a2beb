"""Keeps the developer's language, prices and ignored signals out of the tests."""

import os
import signal

for name in list(os.environ):
    if name.startswith(("LC_", "LANGUAGE", "GPUWHY_LANG", "GPUWHY_PRICE")):
        del os.environ[name]
os.environ["LANG"] = "C.UTF-8"

# A shell starts background commands with these ignored, and the jobs would inherit that. Unlike
# that, a handler is reset by exec.
for number in (signal.SIGINT, signal.SIGQUIT, signal.SIGHUP):
    if signal.getsignal(number) == signal.SIG_IGN:
        signal.signal(number, lambda *_: None)
