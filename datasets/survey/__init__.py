"""The survey suite: 26 real tables that were chosen without a score. docs/data/survey.md describes them."""

from .birdstrikes import BIRDSTRIKES
from .cabs import CABS
from .crashes import CRASHES
from .flights import FLIGHTS
from .force import FORCE
from .income import INCOME
from .injuries import INJURIES
from .innsbruck import INNSBRUCK
from .inspections import INSPECTIONS
from .lapse import LAPSE
from .loans import LOANS
from .london import LONDON
from .lucas import LUCAS
from .motor import MOTOR
from .movies import MOVIES
from .nfl import NFL
from .polls import POLLS
from .rain import RAIN
from .rodents import RODENTS
from .shots import SHOTS
from .sickleave import SICKLEAVE
from .steel import STEEL
from .storms import STORMS
from .tennis import TENNIS
from .traffic import TRAFFIC
from .trout import TROUT

__all__ = [
    "BIRDSTRIKES",
    "CABS",
    "CRASHES",
    "FLIGHTS",
    "FORCE",
    "INCOME",
    "INJURIES",
    "INNSBRUCK",
    "INSPECTIONS",
    "LAPSE",
    "LOANS",
    "LONDON",
    "LUCAS",
    "MOTOR",
    "MOVIES",
    "NFL",
    "POLLS",
    "RAIN",
    "RODENTS",
    "SHOTS",
    "SICKLEAVE",
    "STEEL",
    "STORMS",
    "TENNIS",
    "TRAFFIC",
    "TROUT",
]
