"""Finding a data file on this machine, or downloading it. No file is used before its checksum has matched."""

import hashlib
import io
import os
import time
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import unlzw3

from tdgbench.console import say, warn
from tdgbench.disk import cache_folder, is_offline, write_atomically
from tdgbench.errors import DataUnavailable, TdgError

if TYPE_CHECKING:
    import requests

TIMEOUT_SECONDS = (4, 30)  # to connect, and between two pieces of an answer
ATTEMPTS = 3
BACKOFF_SECONDS = 1.0
LONGEST_WAIT_SECONDS = 10  # between two attempts, whatever the server asks for
BUSY = (408, 429, 500, 502, 503, 504)  # statuses that may pass


@dataclass(frozen=True)
class DataFile:
    """A published file. The checksum is that of the unpacked file, since an archive can be repacked."""

    path: str  #: below the data folder
    sha256: str
    urls: tuple[str, ...]
    member: str = ""  #: if a URL gives a zip archive: the file's name in it; a `.Z` member is uncompressed too
    checksum: Callable[[bytes], str] | None = None  #: if `sha256` is not that of the file's bytes: what computes it

    @property
    def origin(self) -> str:
        unpack = f"{self.member}{', uncompressed,' if self.member.endswith('.Z') else ''} in " if self.member else ""
        return f"{unpack}{self.urls[0]}" if self.urls else "no download is known"


def download_folder() -> Path:
    return cache_folder() / "data"


def user_folder() -> Path | None:
    named = os.environ.get("TDGBENCH_DATA")
    return Path(named).expanduser() if named else None


def is_present(file: DataFile) -> bool:
    return any(folder and (folder / file.path).is_file() for folder in (user_folder(), download_folder()))


def locate(file: DataFile) -> Path:
    """The verified file: in TDGBENCH_DATA, else in the cache, else downloaded into the cache."""
    folder = user_folder()
    if folder and (own := folder / file.path).is_file():
        if not _matches(file, own.read_bytes()):
            raise TdgError(f"{own} is damaged or another version: its checksum differs; replace it with {file.origin}")
        return own
    cached = download_folder() / file.path
    if cached.is_file():
        if _matches(file, cached.read_bytes()):
            return cached
        if is_offline():
            raise TdgError(f"{cached} is damaged: its checksum differs; replace it with {file.origin}")
        warn(f"{cached} is damaged: its checksum differs; downloading it again")
    if is_offline():
        raise DataUnavailable("TDGBENCH_OFFLINE forbids downloads")
    write_atomically(cached, _download(file))
    return cached


def _matches(file: DataFile, content: bytes) -> bool:
    return (file.checksum(content) if file.checksum else hashlib.sha256(content).hexdigest()) == file.sha256


class _Failure(Exception):
    """One request's. If another may do better, `wait` has the seconds to leave before it."""

    def __init__(self, fault: str, wait: float | None = None) -> None:
        super().__init__(fault)
        self.wait = wait


def _download(file: DataFile) -> bytes:
    """Try each mirror in turn, and again after a short wait if it was busy or its answer was cut or damaged."""
    faults = {}
    for url in file.urls:
        host = urlsplit(url).netloc
        say(f"downloading {file.path} from {host}")
        for attempt in range(1, ATTEMPTS + 1):
            try:
                return _fetched(file, url)
            except _Failure as failure:
                faults[url] = str(failure)
                if failure.wait is None or attempt == ATTEMPTS:
                    break
                wait = min(max(failure.wait, attempt * BACKOFF_SECONDS), LONGEST_WAIT_SECONDS)
                say(f"{url} {failure}; trying again in {wait:.0f} s")
                time.sleep(wait)
    causes = "; ".join(f"{url} {fault}" for url, fault in faults.items())
    raise DataUnavailable(f"the download of {file.path} failed: {causes}" if causes else "no download is known")


def _fetched(file: DataFile, url: str) -> bytes:
    """Return the file's verified content, from one request. A mirror may serve it outside its archive."""
    import requests
    from urllib3.exceptions import HTTPError, ProtocolError

    try:
        with requests.get(url, timeout=TIMEOUT_SECONDS, stream=True) as answer:
            bodies = _bodies(answer)
    except (HTTPError, requests.ReadTimeout):
        raise _Failure("was cut off", wait=0) from None
    except requests.RequestException as error:
        if error.args and isinstance(error.args[0], ProtocolError):
            raise _Failure("was cut off", wait=0) from None
        raise _Failure(f"could not be reached ({type(error).__name__})") from None

    status = f"HTTP {answer.status_code} {answer.reason}".strip()
    if not answer.ok:
        raise _Failure(f"answered {status}", _asked_wait(answer) if answer.status_code in BUSY else None)
    for body in bodies:
        content = _unpack(body, file.member)
        if content and _matches(file, content):
            return content
    if bodies[0][:200].lstrip().lower().startswith((b"<!doctype html", b"<html")):
        raise _Failure(f"answered {status} with a web page, not the file", wait=0)
    raise _Failure(f"is damaged: its checksum differs ({status}), and it was not kept", wait=0)


def _asked_wait(answer: "requests.Response") -> float:
    """Return the seconds of the Retry-After header, which may also be a date, or 0."""
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    try:
        return Retry().parse_retry_after(answer.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0


def _bodies(answer: "requests.Response") -> list[bytes]:
    """Decoded, and as sent: some servers call a .gz file's own compression the answer's Content-Encoding."""
    import urllib3

    sent, coding = answer.raw.read(decode_content=False), answer.headers.get("Content-Encoding")
    try:
        return [urllib3.HTTPResponse(io.BytesIO(sent), {"Content-Encoding": coding}).data, sent] if coding else [sent]
    except urllib3.exceptions.DecodeError:
        return [sent]


def _unpack(fetched: bytes, member: str) -> bytes | None:
    """The file's content, or None if the archive is damaged."""
    if not member or not fetched.startswith(b"PK"):
        return fetched
    try:
        with zipfile.ZipFile(io.BytesIO(fetched)) as archive:
            content = archive.read(member)
        return unlzw3.unlzw(content) if member.endswith(".Z") else content
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError):
        return None
