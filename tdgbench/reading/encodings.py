"""A text file's bytes as UTF-8."""

import codecs
import re

import pyarrow as pa
import pyarrow.compute as pc

from tdgbench.errors import TdgError
from tdgbench.options import option

_WESTERN = "cp1252"
_ACCENTED, _SIGN = "[À-ÖØ-öø-ÿŒœŠšŽžŸ]", "[¡-¬¯±¶¸¹¼-¿÷ƒ†‡ˆ‰‹›˜]"
# What other encodings look like in Windows-1252, and Western text does not: Ìîñêâà, äà, ZÃ¼rich, Wroc³aw, cafŽ, Aydýn.
_NOT_WESTERN = (
    rf"{_ACCENTED}{{3}}|(?:^|\PL){_ACCENTED}{{2}}(?:\PL|$)|[ÂÃ][^\x00-\x7fÀ-ÿ]|â€|[¡-ÿ]{{4}}|[£¥ƒ]{_ACCENTED}"
    rf"|\pL(?:{_SIGN}|[³‚„”])\p{{Ll}}|[a-z][À-ÖØ-ÞŒŠŽŸ]|Ÿ[a-z]|[ýðþÝÐÞ]"
)


def encoding_named(name: str) -> str:
    """As the decoder spells it."""
    from charset_normalizer import constant, utils

    try:
        found = utils.iana_name(codecs.lookup(name).name.removesuffix("-sig"), strict=False)
    except (LookupError, TypeError, ValueError):
        found = ""
    if found not in constant.IANA_SUPPORTED or found.endswith("_codec"):
        raise TdgError(f"{option('encoding')} takes a name such as cp1251, latin2 or shift_jis, and not {name!r}")
    return found


def as_utf8(name: str, content: bytes, encoding: str) -> tuple[bytes, list[str]]:
    """With any warning. `encoding` is that of a file that is not UTF-8 and has no byte-order mark."""
    import charset_normalizer

    # Text in these can be valid UTF-8 too, with a NUL or an escape in every line.
    alone = encoding.startswith(("utf_16_", "utf_32_", "iso2022")) and re.search(b"[\0\x1b]", content)
    choices = [encoding] if alone else ["utf_8", "utf_16", "utf_32", encoding or _WESTERN]
    # Its score for "messy" text is made for prose and misjudges digits and signs, so it is given nothing to score.
    found = charset_normalizer.from_bytes(
        content, steps=1, chunk_size=1, threshold=10, cp_isolation=choices, preemptive_behaviour=False
    ).best()
    if found is None:
        raise TdgError(f"{name} is not text in UTF-8, UTF-16 or {encoding or 'Windows-1252'}; {_cure()}")
    utf8 = content if found.encoding == "utf_8" and not found.bom else str(found).encode()
    warnings = [_doubt(name, utf8)] if found.encoding == _WESTERN and not encoding else []
    return utf8.replace(b"\0", b""), warnings  # fixed-width exports pad with NUL


def _doubt(name: str, utf8: bytes) -> str:
    """Nearly any bytes are valid Windows-1252, so nothing proves it right. It raises where it is plainly wrong."""
    text = pa.scalar(utf8, pa.large_binary()).cast(pa.large_string())
    if (odd := pc.find_substring_regex(text, _NOT_WESTERN).as_py()) >= 0:
        raise TdgError(f"{name} is not UTF-8, and as Windows-1252 it would have {_word_at(utf8, odd)}; {_cure()}")
    return f"{name} is not UTF-8, and was read as Windows-1252; if {_word_at(utf8, 0)} is misspelt, {_cure()}"


def _word_at(utf8: bytes, start: int) -> str:
    """The first from `start` that is not ASCII, with its row."""
    at = next(re.compile(rb"[\x80-\xff]").finditer(utf8, start)).start()
    before, after = (re.split(rb"[\0-@]", part) for part in (utf8[max(at - 20, 0) : at], utf8[at : at + 40]))
    row = len(utf8[: at + 1].splitlines())
    return f"{(before[-1] + after[0]).decode(errors='ignore')!r} in row {row}"


def _cure() -> str:
    return f"give its {option('encoding')}, such as cp1250 (Central European), cp1251 (Cyrillic) or cp1252 (Western)"
