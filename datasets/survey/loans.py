"""Loans: the risk grade that Lending Club gave a loan, by month of 2018 (Fan's creditmodel)."""

from pathlib import Path

import pandas as pd

from tdgbench import DataFile

from .._frames import GITHUB
from ._r_files import read_r
from ._recipe import in_months, survey_table

SOURCE = f"{GITHUB}/cran/creditmodel/a4f07950173e6e0f6c6565a08fc564ec2075cb36"
FILE = DataFile(
    "survey/loans/lendingclub.rda",
    "9741d2113845fae89358bfd48ea3e87cda88f31dfafa09162adb65c406105932",
    (f"{SOURCE}/data/lendingclub.rda",),
)


def read(path: Path) -> pd.DataFrame:
    table = read_r(path)
    table["dti"] = table["dti"].where(table["dti"] < 999)
    table["grade"] = table["grade"].replace({"F": "E", "G": "E"})
    table["date"] = pd.to_datetime(table["issue_d"], format="%Y/%m/%d")
    table["time"] = in_months(table["date"]) + 0.5  # The date is the first of the loan's month.
    return table


LOANS = survey_table(
    "loans",
    read,
    [FILE],
    periods=12,
    target="grade",
    classes=("A", "B", "C", "D", "E"),
    numbers=[
        "funded_amnt_inv",
        "annual_inc",
        "dti",
        "acc_open_past_24mths",
        "all_util",
        "avg_cur_bal",
        "bc_open_to_buy",
        "bc_util",
        "inq_last_12m",
        "max_bal_bc",
        "mo_sin_old_il_acct",
        "mo_sin_old_rev_tl_op",
        "mo_sin_rcnt_rev_tl_op",
        "mo_sin_rcnt_tl",
        "mort_acc",
        "num_il_tl",
        "num_rev_accts",
        "num_tl_90g_dpd_24m",
        "pct_tl_nvr_dlq",
        "percent_bc_gt_75",
        "revol_bal",
        "tot_cur_bal",
        "tot_hi_cred_lim",
        "total_acc",
        "total_bal_ex_mort",
        "total_bc_limit",
        "total_cu_tl",
        "total_il_high_credit_limit",
    ],
    categories=["term", "purpose", "emp_length", "addr_state"],
)
