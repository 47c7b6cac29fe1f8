"""Turning a text file's bytes into UTF-8."""

import codecs
import re

from tdgbench.errors import TdgError
from tdgbench.options import option

_WESTERN = "cp1252"


def encoding_named(name: str) -> str:
    """Return the decoder's spelling of the encoding that a user named."""
    from charset_normalizer import constant, utils

    try:
        python_name = codecs.lookup(name).name.removesuffix("-sig")
    except (LookupError, TypeError, ValueError):
        python_name = ""
    encoding = utils.iana_name(python_name, strict=False)
    if encoding not in constant.IANA_SUPPORTED or encoding.endswith("_codec"):
        raise TdgError(f"{option('encoding')} takes a name such as cp1251, latin2 or shift_jis, and not {name!r}")
    return encoding


def as_utf8(name: str, content: bytes, encoding: str) -> tuple[bytes, str]:
    """Return the content as UTF-8, and a warning if it was taken for Windows-1252, which nothing can prove right.

    `encoding` is that of a file that is not UTF-8 and has no byte-order mark.
    """
    import charset_normalizer

    choices = ["utf_8", "utf_16", "utf_32", encoding or _WESTERN]
    if encoding.startswith(("utf_16_", "utf_32_", "iso2022")) and re.search(b"[\0\x1b]", content):
        choices = [encoding]  # text in these, with a NUL or an escape in every line, may be valid UTF-8 too
    # The library's score for messy text is made for prose and misjudges digits and signs, so it gets none to score.
    decoded = charset_normalizer.from_bytes(
        content, steps=1, chunk_size=1, threshold=10, cp_isolation=choices, preemptive_behaviour=False
    ).best()
    cure = f"give its {option('encoding')}, such as cp1250 (Central European), cp1251 (Cyrillic) or cp1252 (Western)"
    if decoded is None:
        raise TdgError(f"{name} is not text in UTF-8, UTF-16 or {encoding or 'Windows-1252'}; {cure}")
    if decoded.encoding != "utf_8" or decoded.bom:
        content = str(decoded).encode()
    warning = ""
    if decoded.encoding == _WESTERN and not encoding:
        example = _first_accented_word(content)
        warning = f"{name} is not UTF-8, and was read as Windows-1252; if {example} is misspelt, {cure}"
    return content.replace(b"\0", b""), warning  # fixed-width exports pad with NUL


def _first_accented_word(utf8: bytes) -> str:
    """Return the first word that is not ASCII, with its row, for a message."""
    start = next(re.finditer(rb"[\x80-\xff]", utf8)).start()
    before = re.split(rb"[\0-@]", utf8[max(start - 20, 0) : start])[-1]
    after = re.split(rb"[\0-@]", utf8[start : start + 40])[0]
    word = (before + after).decode(errors="ignore")
    row = len(utf8[: start + 1].splitlines())
    return f"{word!r} in row {row}"
