"""The command line's application, and the options that several commands share."""

from importlib import metadata
from pathlib import Path
from typing import Annotated

import typer

from tdgbench.errors import TdgError
from tdgbench.options import spelled_as_flags

app = typer.Typer(
    help="Benchmarks for temporal domain generalization: train on past periods, predict a future one.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

MethodNames = Annotated[
    str | None, typer.Option("--methods", metavar="A,B", help="Methods or groups, as in `tdgbench list`; or all.")
]
DatasetNames = Annotated[
    str | None, typer.Option("--datasets", metavar="X,Y", help="Data sets or groups, as in `tdgbench list`; or all.")
]
Seeds = Annotated[int, typer.Option("--seeds", metavar="N", help="Run seeds 0..N-1.")]
Out = Annotated[Path, typer.Option("--out", metavar="DIR", help="The folder for records and the report.")]
Jobs = Annotated[
    int | None, typer.Option("--jobs", metavar="N", help="Worker processes; by default one a core, or one with a GPU.")
]
Device = Annotated[str, typer.Option("--device", metavar="DEVICE", help="cpu, cuda or cuda:N.")]
Scheduler = Annotated[str | None, typer.Option("--scheduler", metavar="tcp://HOST:PORT", help="Run on a Dask cluster.")]
PluginFiles = Annotated[
    list[Path] | None,
    typer.Option("--plugin", metavar="FILE.py", help="Your methods, data sets or metrics. Repeatable."),
]
Assignments = Annotated[
    list[str] | None,
    typer.Option("--set", metavar="KEY=VALUE", help="Change a setting; METHOD.KEY=VALUE for one method. Repeatable."),
]
TunedFolder = Annotated[Path | None, typer.Option("--tuned", metavar="DIR", help="Take tuned settings from here.")]
MetricNames = Annotated[
    str | None, typer.Option("--metric", metavar="NAME", help="As in `tdgbench list`; A,B for both kinds of task.")
]
Horizon = Annotated[
    str, typer.Option("--horizon", metavar="H[,H]", help="Periods from the last one trained on to the tested one.")
]
TimeLimit = Annotated[
    float | None, typer.Option("--time-limit", metavar="SECONDS", help="Fail a fit that takes longer.")
]
WithReference = Annotated[bool, typer.Option("--with-reference", help="Show the shipped results beside these.")]
Strict = Annotated[bool, typer.Option("--strict", help="Make missing data an error.")]


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"tdgbench {metadata.version('tdgbench')}")
        raise typer.Exit


@app.callback()
def _common(
    context: typer.Context,
    _: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    context.with_resource(spelled_as_flags())


def parse_assignments(assignments: list[str] | None, flag: str = "--set") -> dict[str, str]:
    settings = {}
    for assignment in assignments or ():
        key, equals, value = assignment.partition("=")
        if not equals:
            raise TdgError(f"{flag} takes KEY=VALUE, not {assignment!r}")
        settings[key.strip()] = value.strip()
    return settings
