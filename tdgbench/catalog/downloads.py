"""Finding a data file on this machine, or downloading it. No file is used before its checksum has matched."""

import hashlib
import io
import os
import zipfile
import zlib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

import unlzw3

from tdgbench.console import say, warn
from tdgbench.disk import cache_folder, is_offline, write_atomically
from tdgbench.errors import DataUnavailable, TdgError

if TYPE_CHECKING:
    import requests

TIMEOUT_SECONDS = (4, 30)  # to connect, and between two pieces of an answer
ATTEMPTS = 3
BACKOFF_SECONDS = 1.0
BUSY = (408, 429, 500, 502, 503, 504)  # statuses that may pass


@dataclass(frozen=True)
class DataFile:
    """A published file. The checksum is that of the unpacked file, since an archive can be repacked."""

    path: str  #: below the data folder
    sha256: str
    urls: tuple[str, ...]
    member: str = ""  #: if the URLs give a zip archive: the file's name in it; a `.Z` member is uncompressed too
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


def _download(file: DataFile) -> bytes:
    """Tries each mirror in turn. urllib3 waits for a busy server; an answer that was cut or damaged is asked again."""
    import requests
    from urllib3.exceptions import HTTPError
    from urllib3.util import Retry

    patience = Retry(
        ATTEMPTS - 1,
        connect=0,
        backoff_factor=BACKOFF_SECONDS,
        status_forcelist=BUSY,
        raise_on_status=False,
    )
    failures = {}
    with requests.Session() as session:
        for scheme in ("http://", "https://"):
            session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=patience))
        for url in file.urls:
            for _ in range(ATTEMPTS):
                try:
                    with session.get(url, timeout=TIMEOUT_SECONDS, stream=True) as answer:
                        bodies = _bodies(answer)
                except HTTPError:
                    failures[url] = "was cut off"
                    continue
                except requests.RequestException as error:
                    failures[url] = f"could not be reached ({type(error).__name__})"
                    break
                for body in bodies if answer.ok else ():
                    if (content := _unpack(body, file.member)) and _matches(file, content):
                        say(f"downloaded {file.path}")
                        return content
                failures[url] = _fault(answer, bodies[0])
                if not answer.ok:
                    break
    causes = "; ".join(f"{url} {fault}" for url, fault in failures.items())
    raise DataUnavailable(f"the download of {file.path} failed: {causes}" if causes else "no download is known")


def _bodies(answer: "requests.Response") -> list[bytes]:
    """Decoded, and as sent: some servers call a .gz file's own compression the answer's Content-Encoding."""
    import urllib3

    sent, coding = answer.raw.read(decode_content=False), answer.headers.get("Content-Encoding")
    try:
        return [urllib3.HTTPResponse(io.BytesIO(sent), {"Content-Encoding": coding}).data, sent] if coding else [sent]
    except urllib3.exceptions.DecodeError:
        return [sent]


def _fault(answer: "requests.Response", body: bytes) -> str:
    status = f"HTTP {answer.status_code} {answer.reason}".strip()
    if not answer.ok:
        return f"answered {status}"
    if body[:200].lstrip().lower().startswith((b"<!doctype html", b"<html")):
        return f"answered {status} with a web page, not the file"
    return f"is damaged: its checksum differs ({status}), and it was not kept"


def _unpack(fetched: bytes, member: str) -> bytes | None:
    """The file's content, or None if the archive is damaged."""
    if not member:
        return fetched
    try:
        with zipfile.ZipFile(io.BytesIO(fetched)) as archive:
            content = archive.read(member)
        return unlzw3.unlzw(content) if member.endswith(".Z") else content
    except (zipfile.BadZipFile, zlib.error, EOFError, KeyError, ValueError):
        return None
