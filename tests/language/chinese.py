"""What every report must satisfy, and a Chinese one besides."""

import re
import unicodedata

HAN = "[\u4e00-\u9fff]"
# Words that English sentences cannot do without, and that no name or command in a report is.
ENGLISH = re.compile(
    r"(?<![\w.'/=:-])(the|an?|of|is|are|was|it|its|in|on|at|to|for|and|or|not?|each|per|with|by"
    r"|idle|busy|steps?|waits?|waiting|loading data|fix|evidence|before|after)(?![\w'/(=.-])",
    re.IGNORECASE | re.ASCII,
)


def width(text):
    return sum(
        0 if unicodedata.combining(it) else 2 if unicodedata.east_asian_width(it) in "WF" else 1
        for it in text
    )


def check_terminal_text(text):
    """Only a lone word, such as a path that must stay whole to be copied, may overflow."""
    for line in text.split("\n"):
        assert width(line) <= 80 or (" " not in line.strip() and "/" in line), line
        assert not any(unicodedata.category(it) in ("Cc", "Cf", "Zl") for it in line), repr(line)


def check_chinese(text):
    check_terminal_text(text)
    assert re.search(HAN, text)
    for line in text.splitlines():
        line = re.sub(r"(:\d+) \| .*", r"\1", line)  # the user's own code
        assert not ENGLISH.search(line.replace("gpuwhy diff BEFORE AFTER", "")), line
        assert not re.match(r"\s*[，。、；：！？）]", line) and not line.endswith("（"), line
        assert not re.search(f"{HAN} {HAN}|{HAN}[A-Za-z0-9,.:;]|[A-Za-z0-9%]{HAN}", line), line
