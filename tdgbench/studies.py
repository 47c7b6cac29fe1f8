"""The CTOT paper's results beyond Table 1, and our checks on it. A study says what runs, and how it is shown."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Literal


@dataclass(frozen=True)
class Arm:
    """The runs of one sub-folder."""

    folder: str
    methods: str
    datasets: str | None  # None for the standard ones
    seeds: int
    settings: dict[str, Any] = field(default_factory=dict)
    multiples: dict[str, int] = field(default_factory=dict)  # settings, as multiples of their defaults
    protocol: str = "paper"
    pictures: bool = False
    label: str = ""  # its row in a table


@dataclass(frozen=True)
class Study:
    name: str
    title: str
    view: Literal["ablations", "pictures", "curves", "cost", "table"]
    arms: tuple[Arm, ...]
    varied: dict[str, str] = field(default_factory=dict)  # the settings that it varies, and how each is called
    lead: str = ""

    @property
    def pattern(self) -> str:
        """Matches its sub-folders."""
        top, *below = self.arms[0].folder.split("/")
        return top + "/*" * len(below)


def _sweep(arm: Arm, key: str, values: Iterable[Any], below: str = "") -> tuple[Arm, ...]:
    return tuple(replace(arm, folder=f"{arm.folder}/{below}{v}", settings=arm.settings | {key: v}) for v in values)


_SENSITIVITY = Arm("sensitivity", "ctot-ode", "moons", 3)
# With one solver step a gap the path between two domains is straight, and L_itp could not bend it.
_BENDING = replace(_SENSITIVITY, settings={"substeps": 2})
_WHOLE_DOMAINS = Arm("sample-share", "ctot-sde", "moons,rot-mnist,onp", 3, {"sample_rows": 8000})
_READ_OUTS = {
    "last-head": "The last source’s trained head",
    "real-rows": "Read-out on the last source’s real rows",
    "reconstruction": "Read-out on virtual points at the last source’s time",
    "extrapolation": "Read-out on virtual points at the target’s time (CTOT)",
}
_LENGTHS = ("pretrain_steps", "steps")

STUDIES = {
    study.name: study
    for study in (
        Study(
            "ablations",
            "Table 2: Ablations",
            "ablations",
            (Arm("table2", "ctot-sde,ablations", "moons,elec2,house", 5),),
        ),
        Study(
            "boundary",
            "Decision boundaries and trajectories",
            "pictures",
            (
                Arm("boundary", "offline,last-domain", "moons", 1, pictures=True),
                Arm("boundary", "ctot", "moons", 1, {"window": 0}, pictures=True),  # it shows early sources too
            ),
        ),
        Study(
            "sensitivity",
            "Sensitivity to CTOT’s settings",
            "curves",
            (
                *_sweep(_SENSITIVITY, "kl_weight", (1e-5, 1e-4, 1e-3, 1e-2, 0.1, 1.0), "kl_weight/"),
                *_sweep(_BENDING, "interp_weight", (0.0, 0.01, 0.1, 1.0, 10.0), "interp_weight/"),
                *_sweep(_BENDING, "interp_position", (0.1, 0.3, 0.5, 0.7, 0.9), "interp_position/"),
            ),
            {"kl_weight": "λ_kl", "interp_weight": "λ_itp", "interp_position": "ε"},
        ),
        Study(
            "sample-share",
            "Sampling before optimal transport",
            "cost",
            _sweep(_WHOLE_DOMAINS, "sample_share", (0.1, 0.25, 0.5, 1.0)),
            {"sample_share": "Share"},
        ),
        Study(
            "stages",
            "Where CTOT gains and loses accuracy",
            "table",
            tuple(
                Arm(f"stages/{name}", "ctot-sde", None, 3, {"read_out": name}, protocol="validation", label=label)
                for name, label in _READ_OUTS.items()
            ),
            {"read_out": "Prediction from"},
            "Each row adds one part of CTOT to the row above: the read-out, then the learned dynamics, then the step "
            "into the future. A rise from one row to the next shows the part that loses accuracy.",
        ),
        Study(
            "schedule",
            "Is CTOT’s short schedule enough?",
            "table",
            tuple(
                Arm(f"schedule/{n}", method, data, 5, {}, dict.fromkeys(_LENGTHS, n), "validation", label=label)
                for method, data in [("ctot-ode", "moons,elec2"), ("ctot-sde", "house")]
                for n, label in [(1, "default"), (5, "five times as long")]
            ),
            dict.fromkeys(_LENGTHS, "Schedule"),
            "Each data set has the variant of CTOT with which the authors’ release was timed.",
        ),
    )
}
