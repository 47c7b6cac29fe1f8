"""Commands that bring results from several places together."""

from pathlib import Path
from typing import Annotated

import typer

import tdgbench
from tdgbench.cli.options import Out, PluginFiles, WithReference, app
from tdgbench.console import say
from tdgbench.reports.leaderboard import DEFAULT_PAGE


@app.command()
def merge(
    folders: Annotated[list[Path], typer.Argument(help="Folders of records.")],
    out: Out,
    with_reference: WithReference = False,
    plugins: PluginFiles = None,
) -> None:
    """Copy several folders of results into one, unless they clash, and write its report."""
    print(tdgbench.merge(folders, out, with_reference=with_reference, plugins=plugins or ()))
    say(f"results are in {out}")


@app.command()
def check_submission(
    folder: Annotated[Path, typer.Argument(help="A folder with your runs and submission.toml.")],
    pack_into: Annotated[Path | None, typer.Option(metavar="DIR", help="If it passes, write its scores here.")] = None,
) -> None:
    """Check that a method's runs may join the leaderboard."""
    result = tdgbench.check_submission(folder, pack_into=pack_into)
    print(result)
    if result.passed and pack_into:
        say(f"its scores are in {pack_into / result.method}")
    raise typer.Exit(0 if result.passed else 1)


@app.command()
def leaderboard(
    folders: Annotated[list[Path] | None, typer.Argument(help="Further results to show.")] = None,
    out: Annotated[Path, typer.Option(metavar="FILE.html", help="The page to write.")] = DEFAULT_PAGE,
    manual: Annotated[str | None, typer.Option(metavar="ADDRESS", help="Link to the manual here.")] = None,
) -> None:
    """Write the shipped results of every suite, and any of yours, as one page to browse."""
    say(f"the leaderboard is in {tdgbench.leaderboard(folders or (), out, manual=manual)}")
