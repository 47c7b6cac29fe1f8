"""Finding a data file on this machine, or downloading it. No file is used before its SHA-256 has matched."""

import hashlib
import os
import tempfile
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path

import unlzw3

from tdgbench.console import say, warn
from tdgbench.errors import DataUnavailable, TdgError
from tdgbench.storage import cache_folder, write_atomically

TIMEOUT_SECONDS = (4, 30)  # to connect, and between two pieces of an answer


@dataclass(frozen=True)
class DataFile:
    """A published file. The checksum is that of the unpacked file, since an archive can be repacked."""

    path: str  # below the data folder
    sha256: str
    urls: tuple[str, ...]
    member: str = ""  # if the URLs give a zip archive: the file's name in it; a `.Z` member is uncompressed too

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
            raise TdgError(f"{own} is damaged or another version: its SHA-256 differs; replace it with {file.origin}")
        return own
    offline = os.environ.get("TDGBENCH_OFFLINE", "").lower() not in ("", "0", "false", "no")
    cached = download_folder() / file.path
    if cached.is_file():
        if _matches(file, cached.read_bytes()):
            return cached
        if offline:
            raise TdgError(f"{cached} is damaged: its SHA-256 differs; replace it with {file.origin}")
        warn(f"{cached} is damaged: its SHA-256 differs; downloading it again")
    if offline:
        raise DataUnavailable("TDGBENCH_OFFLINE forbids downloads")
    write_atomically(cached, _download(file))
    return cached


def _matches(file: DataFile, content: bytes) -> bool:
    return hashlib.sha256(content).hexdigest() == file.sha256


def _download(file: DataFile) -> bytes:
    import pooch
    import requests

    failure: TdgError = DataUnavailable("no download is known")
    for url in file.urls:
        with tempfile.TemporaryDirectory() as scratch:
            fetched = Path(scratch) / "download"
            try:
                pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS, chunk_size=2**16)(url, fetched, None)
                content = _unpack(fetched, file.member)
            except requests.RequestException as error:
                if isinstance(failure, DataUnavailable):
                    failure = DataUnavailable(f"the download failed ({type(error).__name__})")
                continue
        if content is not None and _matches(file, content):
            say(f"downloaded {file.path}")
            return content
        failure = TdgError(f"the download of {file.path} from {url} is damaged: its SHA-256 differs; it was not kept")
    raise failure


def _unpack(fetched: Path, member: str) -> bytes | None:
    """The file's content, or None if the archive is damaged."""
    if not member:
        return fetched.read_bytes()
    try:
        with zipfile.ZipFile(fetched) as archive:
            content = archive.read(member)
        return unlzw3.unlzw(content) if member.endswith(".Z") else content
    except (zipfile.BadZipFile, zlib.error, KeyError, ValueError):
        return None
