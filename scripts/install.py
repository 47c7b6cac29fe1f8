"""Installs this checkout into a virtual environment, for the Makefile. It needs only the standard library.

On Linux, PyPI's PyTorch brings about 3 GB of CUDA libraries. So unless a GPU is asked for, PyTorch comes from its
makers' index of processor-only builds. That index is not contacted if pip has been given sources of its own.
TORCH_INDEX overrides the choice: it names another index of such builds, or is `none` to keep to pip's sources.
"""

# An old Python must get as far as the message about its version, so this file keeps to what Python 3.6 can read.

import argparse
import os
import platform
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
CPU_INDEX = "https://download.pytorch.org/whl/cpu"
SOURCE_SETTINGS = ("index-url", "extra-index-url", "find-links", "no-index")
# What the PyTorch of constraints.txt is built for.
OLDEST_PYTHON = (3, 11)
NEWEST_PYTHON = (3, 14)
OLDEST_MACOS = (14,)
OLDEST_GLIBC = (2, 28)


class InstallError(Exception):
    """A failure whose message says what to do."""


def install(environment: Path, extras: "list[str]", gpu: bool = False, lowest: bool = False) -> None:
    """Install the checkout with these extras, at the versions of constraints.txt or at the lowest allowed."""
    python = environment / "bin" / "python"
    if not (python.exists() and python.with_name("pip").exists()):
        require_supported_python(sys.version_info[:2])
        require_supported_system()
        say(f"Making a virtual environment in {environment}")
        run([sys.executable, "-m", "venv", environment], "Python could not make a virtual environment")

    constraints = ROOT / "constraints.txt"
    if lowest:
        constraints = environment / "lowest-versions.txt"
        constraints.write_text(lowest_versions((ROOT / "pyproject.toml").read_text()))
    pip_install = [python, "-m", "pip", "install", "--no-compile", "--constraint", constraints]

    wanted = ["--editable", f"{ROOT}[{','.join(extras)}]" if extras else str(ROOT)]
    if gpu:
        # pip would keep an installed processor-only build, and prefers one to PyPI's of the same version.
        wanted.append(f"torch!={pinned_torch(constraints)}+cpu")
    elif platform.system() == "Linux":
        install_processor_torch(python, pip_install, pinned_torch(constraints))
    say(f"Installing tdgbench with {', '.join(extras)}" if extras else "Installing tdgbench and its libraries")
    run([*pip_install, *wanted], "pip could not install tdgbench; its message is above")


def install_processor_torch(python: Path, pip_install: list, version: str) -> None:
    """Install PyTorch's processor-only build if it is needed and can be had. Otherwise say what pip will bring."""
    installed = installed_torch(python)
    has_cuda = bool(installed) and not installed.endswith("+cpu")
    if has_cuda or installed == f"{version}+cpu":
        return
    warning = "PyTorch will come from pip's usual sources. If that is PyPI's build, it brings about 3 GB of CUDA."
    index = torch_index(python)
    if not index:
        say(f"{warning} docs/how-to/install.md says how to avoid that.")
        return
    say("Installing PyTorch's processor-only build, about 200 MB. For a GPU, run `make install GPU=1`.")
    # Its own dependencies come with the other libraries, from the usual index.
    command = [*pip_install, "--no-deps", "--retries", "1", "--index-url", index, "torch"]
    if subprocess.call(list(map(str, command))) != 0:
        say(f"The processor-only build could not be installed. {warning} Press Ctrl-C if you would rather not.")


def torch_index(python: Path) -> str:
    """Return the address of the processor-only builds, or nothing if only pip's own sources may be contacted."""
    chosen = os.environ.get("TORCH_INDEX")
    if chosen:
        return "" if chosen == "none" else chosen
    return "" if has_own_sources(python) else CPU_INDEX


def has_own_sources(python: Path) -> bool:
    """Return whether pip has been told where to look for packages, by the environment or in any of its files."""
    # A quiet pip would list nothing. With no answer from pip, it is safer to contact nothing further.
    listing = output_of([python, "-m", "pip", "config", "list"], PIP_QUIET="0")
    if listing is None:
        return True
    names = re.findall(r"^[^=]*\.([\w-]+)=", listing, re.MULTILINE)  # as in global.index-url='...'
    return any(name in SOURCE_SETTINGS for name in names)


def installed_torch(python: Path) -> str:
    """Return the version of PyTorch in the environment, as 2.13.0+cpu, or nothing."""
    version = output_of([python, "-c", "import importlib.metadata; print(importlib.metadata.version('torch'))"])
    return (version or "").strip()


def pinned_torch(constraints: Path) -> str:
    [version] = re.findall(r"^torch==(\S+)", constraints.read_text(), re.MULTILINE)
    return version


def lowest_versions(pyproject: str) -> str:
    """Return constraints that pin each "name>=version" of pyproject.toml to just that version."""
    floors = re.findall(r'"([\w.-]+)(?:\[[\w,]+\])?>=([\w.]+)"', pyproject)
    return "".join(f"{name}=={version}\n" for name, version in sorted(set(floors)))


def require_supported_python(version: "tuple[int, ...]") -> None:
    if OLDEST_PYTHON <= version <= NEWEST_PYTHON:
        return
    raise InstallError(
        f"tdgbench needs Python {dotted(OLDEST_PYTHON)} to {dotted(NEWEST_PYTHON)}, but {sys.executable} is Python "
        f"{dotted(version)}. Name another, as in: make install PYTHON=python{dotted(NEWEST_PYTHON)}"
    )


def require_supported_system() -> None:
    """pip would only say that it found no version of torch."""
    if platform.system() == "Darwin":
        if platform.machine() != "arm64" or numbers_of(platform.mac_ver()[0]) < OLDEST_MACOS:
            raise InstallError(
                f"PyTorch needs macOS {dotted(OLDEST_MACOS)} or later, and a Python built for Apple silicon; this is "
                f"macOS {platform.mac_ver()[0]}, with a Python for {platform.machine()}"
            )
        return
    library, version = platform.libc_ver()
    if library == "glibc" and numbers_of(version) < OLDEST_GLIBC:
        raise InstallError(f"PyTorch needs glibc {dotted(OLDEST_GLIBC)} or later, and this Linux has {version}")


def dotted(version: "tuple[int, ...]") -> str:
    return ".".join(map(str, version))


def numbers_of(version: str) -> "tuple[int, ...]":
    return tuple(map(int, re.findall(r"\d+", version)))


def say(message: str) -> None:
    print(f"==> {message}", file=sys.stderr, flush=True)


def run(command: list, failure: str) -> None:
    """Run a command, which shows its own progress."""
    if subprocess.call(list(map(str, command))) != 0:
        raise InstallError(failure)


def output_of(command: list, **variables: str) -> "str | None":
    """Return what a command prints, or None if it fails."""
    try:
        return subprocess.check_output(
            list(map(str, command)),
            env=dict(os.environ, **variables),
            stderr=subprocess.DEVNULL,
            universal_newlines=True,
        )
    except subprocess.CalledProcessError:
        return None


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("extras", nargs="*", help="optional parts, as pyproject.toml names them")
    parser.add_argument("--gpu", action="store_true", help="install PyTorch with CUDA")
    parser.add_argument("--lowest", action="store_true", help="install the lowest versions that pyproject.toml allows")
    parser.add_argument("--into", type=Path, default=ROOT / ".venv", help="the virtual environment; .venv by default")
    options = parser.parse_args()
    try:
        install(options.into, options.extras, options.gpu, options.lowest)
    except InstallError as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
