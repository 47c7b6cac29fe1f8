"""What each kind of report shows: a plug-in's, captions, sub-folders and a folder that cannot be written."""

import errno
import re
import shutil

import pytest
from matplotlib.figure import Figure as Canvas

import tdgbench.reference
from tdgbench import report
from tdgbench.reports.blocks import Figure
from tdgbench.reports.render.images import draw
from tests.reports.synthetic import put, put_seeds
from tests.reports.test_folder import files_of, text_of

VERMILION = "#D55E00"
# On the data sets a and b. The specialist is the best on b, and the worst on a.
RIVALS = {f"rival{n}": (10 + 2 * n, 20 + 2 * n) for n in range(8)} | {"inc-finetune": (40, 50), "specialist": (60, 5)}


@pytest.fixture
def mine(tmp_path, monkeypatch):
    """A folder with a plug-in's runs, and ten shipped rivals."""
    monkeypatch.setattr(tdgbench.reference, "__path__", [str(tmp_path / "shipped")])
    rows = [(tmp_path / "shipped", name, errors) for name, errors in RIVALS.items()]
    for folder, name, errors in [*rows, (tmp_path / "mine", "mine", (5, 23))]:
        group = {"mine": "own", "rival6": "rivals", "rival7": "rivals"}.get(name, "baselines")
        for dataset, error in zip("ab", errors, strict=True):
            for target in (2, 3):
                fields = {"dataset": dataset, "target": target, "method_group": group, "cpu_seconds": 1.0}
                put_seeds(folder, name, [error, error + 0.1], **fields)
    return tmp_path / "mine"


def rows_of(path):
    table = text_of(path).split("\n\n|")[1].split("\n\n")[0]
    return [line.split("|")[1].strip() for line in table.splitlines()[2:]]


def test_a_plug_in_is_shown_with_the_three_best_the_best_published_and_the_baseline(mine, canvases):
    text = str(report(mine, with_reference=True))
    assert rows_of(mine / "table1.md") == ["inc-finetune", "**mine**", "rival0", "rival1", "rival2", "rival6"]
    assert sorted(rows_of(mine / "overall.md")) == sorted(rows_of(mine / "table1.md"))
    assert "rival5" not in text and re.search(r"\nmine .*← plug-in", text)
    assert '<tr class="featured"><td class="text">mine' in text_of(mine / "report.html")
    assert r"\textbf{mine} &" in text_of(mine / "table1.tex") and "among all 11 rows" in text_of(mine / "table1.tex")


def test_hiding_rivals_changes_no_figure_and_hides_no_winner(mine, canvases):
    text = " ".join(str(report(mine, with_reference=True)).split())
    assert text.startswith("Where your method stands mine ranks 2 of 11 by its mean rank.")
    assert "It has the best mean on 1 of 2 data sets." in text
    assert "1 of 11 clearly the best rival0" in text and "4 of 11 clearly behind specialist 5." in text
    assert len(rows_of(mine / "all-methods.md")) == 11
    few = {name: (mine / name).read_bytes() for name in ("table1.csv", "overall.csv")}
    report(mine, with_reference=True, methods="all")
    assert len(rows_of(mine / "table1.md")) == 11
    assert few == {name: (mine / name).read_bytes() for name in few}


def test_equal_means_share_a_rank(tmp_path, canvases):
    for name, error, group in [("mine", 2, "own"), ("twin", 2, "baselines"), ("leader", 1, "baselines")]:
        put(tmp_path, name, error, method_group=group)
    assert "mine ranks joint 2 of 3 on toy." in str(report(tmp_path))


def test_a_rival_that_was_run_in_the_folder_is_shown(mine, canvases):
    for target in (2, 3):
        put(mine, "rival5", 20, dataset="a", target=target, method_group="baselines")
    report(mine, with_reference=True)
    assert "rival5" in rows_of(mine / "table1.md")


def test_a_plug_in_whose_runs_all_failed_is_still_reported_beside_its_rivals(mine, canvases):
    for target in (2, 3):
        put(mine.parent / "broken", "mine", dataset="a", target=target, status="failed", reason="it broke")
    text = str(report(mine.parent / "broken", with_reference=True))
    assert re.search(r"\nmine +failed .*← plug-in", text) and "rival0" in text and "stands\n" not in text


def test_every_method_keeps_its_colour_and_the_plug_in_alone_is_vermilion(mine, canvases):
    report(mine, with_reference=True)
    overall = {line.get_label(): line.get_color() for line in canvases["overall"].axes[0].lines}
    [legend] = canvases["targets"].legends
    by_period = {t.get_text(): line.get_color() for t, line in zip(legend.texts, legend.legend_handles, strict=True)}
    assert by_period.items() <= overall.items() and len(set(by_period.values())) == 6
    assert by_period["mine"] == VERMILION
    assert [dots.get_color() for dots in canvases["seeds"].axes[0].lines[:6]] == list(by_period.values())
    report(mine)
    assert canvases["time"].axes[0].lines[0].get_color() == VERMILION


def test_a_copy_of_the_shipped_results_is_no_report_on_a_plug_in(mine, canvases):
    put(mine.parent / "shipped", "wrapped-library", 1, dataset="a")
    assert "plug-in" not in str(report(shutil.copytree(mine.parent / "shipped", mine.parent / "copy")))


def test_a_caption_is_text_in_every_format_and_no_part_of_the_picture(mine, canvases):
    terminal = " ".join(str(report(mine, with_reference=True)).split())
    caption = "Error over all the data sets, against training time."
    assert caption in terminal and f"<figcaption>{caption}" in text_of(mine / "report.html")
    assert f"(figures/overall.png)\n\n{caption}" in text_of(mine / "overall.md")
    assert f"(overall.png)\n\n{caption}" in text_of(mine / "figures/captions.md")
    assert rf"\caption{{{caption}" in text_of(mine / "figures/overall.tex")
    short, long = (draw(Figure("a", words, Canvas.subplots, (1, 1))) for words in ("A.", "A long caption. " * 20))
    assert short == long


@pytest.mark.parametrize(("group", "is_said"), [("ctot", True), ("yardsticks", False)])
def test_table_1_says_that_published_methods_are_our_implementations(tmp_path, canvases, group, is_said):
    put(tmp_path, "a", 1, method_group=group)
    texts = [str(report(tmp_path)), *(text_of(tmp_path / name) for name in ("table1.md", "report.html"))]
    [caption] = (line for line in text_of(tmp_path / "table1.tex").splitlines() if line.startswith(r"\caption"))
    for text in (*texts, caption):
        assert ("own implementations, with shorter schedules" in " ".join(text.split())) == is_said


def test_a_sub_folder_is_described_by_its_records_and_not_by_its_name(tmp_path, canvases):
    put(tmp_path, "a", 1)
    put(tmp_path / "validation", "a", 2, protocol="rolling", horizon=2)
    put(tmp_path / "control", "a", 3, protocol="validation")
    report(tmp_path)
    titles = re.findall(r"<h2>(Under .*|Control.*)</h2>", text_of(tmp_path / "report.html"))
    assert titles == ["Under the rolling-h2 protocol, in validation/", "Under the validation protocol, in control/"]


@pytest.mark.parametrize("refused", ["filelock.FileLock.acquire", "pathlib.Path.write_bytes"])
def test_a_folder_that_cannot_be_written_still_has_its_table_printed(tmp_path, canvases, monkeypatch, capsys, refused):
    """Permissions do not bind an administrator, so the system's refusal is made up."""

    def refuse(*arguments, **options):
        raise OSError(errno.EROFS, "Read-only file system")

    for dataset in "ab":
        put_seeds(tmp_path, "inc-finetune", [1, 2, 3], dataset=dataset, cpu_seconds=1.0)
        put_seeds(tmp_path, "other", [4, 5, 6], dataset=dataset, cpu_seconds=1.0)
    before = files_of(tmp_path)
    monkeypatch.setattr(refused, refuse)
    text = str(report(tmp_path))
    assert "2.00 ± 1.00" in text and "Plot:" not in text and files_of(tmp_path) == before
    assert "cannot be written (Read-only file system)" in capsys.readouterr().err


def test_a_full_disk_is_still_an_error(tmp_path, canvases, monkeypatch):
    def refuse(*arguments):
        raise OSError(errno.ENOSPC, "No space left on device")

    put(tmp_path, "a", 1)
    monkeypatch.setattr("pathlib.Path.write_bytes", refuse)
    with pytest.raises(OSError, match="No space"):
        report(tmp_path)
