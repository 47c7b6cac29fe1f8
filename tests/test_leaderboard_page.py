"""The leaderboard in a real browser, with the shipped results and a row from outside."""

import csv
import shutil
import subprocess

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

import tdgbench
from tdgbench.catalog.registry import package_folder
from tdgbench.store.submissions import TEMPLATE
from tests.reports.synthetic import csv_rows

AWKWARD = "</script><b>Guess & co"
PHONE = {"width": 375, "height": 740, "deviceScaleFactor": 2, "mobile": True}
pytestmark = [pytest.mark.slow, pytest.mark.skipif(not shutil.which("chromedriver"), reason="it needs chromedriver")]


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    folder = tmp_path_factory.mktemp("site")
    for window in tdgbench.windows("my-method", "moons", suite="standard", out=folder / "mine", label=AWKWARD):
        window.targets[0].submit(np.full((200, 2), 0.5), ids=window.targets[0].ids)
    (folder / "mine/submission.toml").write_text(TEMPLATE.replace("Who made it", AWKWARD))
    (folder / "index.html").write_text('<link rel="icon" href="data:,">The manual')
    return tdgbench.leaderboard(folder / "mine", folder / "board.html", manual="index.html")


class Reader:
    def __init__(self, browser, page, downloads):
        self.browser = browser
        self.page = page
        self.downloads = downloads

    def open(self, fragment=""):
        self.browser.get("about:blank")
        self.browser.get(self.page.as_uri() + fragment)

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def choose(self, **choices):
        for menu, value in choices.items():
            Select(self.find(f"select[name={menu}]")).select_by_value(value)

    def sort(self, table, column):
        self.find(f"[data-table={table}] [data-column={column}] button").send_keys(Keys.ENTER)

    def methods(self, table="overall"):
        rows = f"document.querySelectorAll('[data-table={table}] tbody tr')"
        return self.browser.execute_script(f"return [...{rows}].map(row => row.dataset.method)")

    def screen(self):
        """Return every menu's choice, and all the text."""
        menus = self.browser.execute_script("return [...document.querySelectorAll('select')].map(menu => menu.value)")
        return menus, self.browser.execute_script("return document.body.innerText")

    def download(self, table, suffix):
        button = self.find(f"[data-table={table}] [data-file$='{suffix}']")
        button.send_keys(Keys.ENTER)
        path = self.downloads / button.get_attribute("data-file")
        WebDriverWait(self.browser, 30).until(lambda _: path.exists() and path.stat().st_size)
        return path


@pytest.fixture
def reader(site, tmp_path):
    options = webdriver.ChromeOptions()
    for argument in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1280,900"):
        options.add_argument(argument)
    # Without the cache, Back loads the page anew and the browser fills in its menus from memory.
    options.add_argument("--disable-features=BackForwardCache")
    options.add_experimental_option("prefs", {"download.default_directory": str(tmp_path)})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as browser:
        yield Reader(browser, site, tmp_path)
        assert not browser.get_log("browser")
        assert not browser.execute_script("return performance.getEntriesByType('resource').length")


def test_a_view_has_the_verdict_and_the_figures_of_the_report(reader, tmp_path, quick):
    drift = shutil.copytree(package_folder("reference") / "drift/records", tmp_path / "drift/records").parent
    shutil.copy(package_folder("reference") / "names.json", tmp_path)
    report = " ".join(str(tdgbench.report(drift, over="worst")).split())
    reported = {line["method"]: line for line in csv_rows(drift / "overall.csv")}

    reader.open()
    reader.choose(suite="drift", over="worst")
    assert " leads over 12 data sets" in reader.find("#verdict").text
    assert reader.find("#verdict").text in report
    assert reader.methods() == list(reported)

    reader.choose(method="offline")
    low, value, high, p = (float(reported["offline"][name]) for name in ("ratio_low", "error_ratio", "ratio_high", "p"))
    for selector in ("#answer", "[data-table=overall] [data-method=offline]"):
        assert f"{value:.2f} ({low:.2f} to {high:.2f})" in " ".join(reader.find(selector).text.split())
    assert f"(p = {p:.3f})" in reader.find("#answer").text
    assert len(reader.browser.find_elements("css selector", "#duel tbody tr")) == 12


def test_sharing_reloading_and_back_all_give_the_same_page(reader):
    reader.open("#wild-h1-mean")
    first = reader.screen()
    reader.choose(suite="drift")
    unnarrowed = reader.screen()
    reader.choose(task="values")
    reader.choose(method="gi", against="offline")
    reader.sort("overall", "cpu_seconds")
    reader.sort("scores", "bikes")
    reader.sort("scores", "bikes")
    chosen = reader.screen()
    assert chosen[0][-2:] == ["gi", "offline"] and len({first[1], unnarrowed[1], chosen[1]}) == 3

    reader.browser.find_element("link text", "Compare two methods").click()
    WebDriverWait(reader.browser, 10).until(lambda browser: browser.switch_to.active_element == reader.find("#compare"))
    assert reader.screen() == chosen
    shared = reader.browser.current_url
    reader.browser.refresh()
    assert reader.screen() == chosen
    reader.browser.find_element("link text", "The manual").click()
    reader.browser.back()
    assert reader.screen() == chosen
    for earlier in (chosen, unnarrowed, first):
        reader.browser.back()
        WebDriverWait(reader.browser, 10).until(lambda _, earlier=earlier: reader.screen() == earlier)
    reader.open("#" + shared.partition("#")[2])
    assert reader.screen() == chosen

    assert not reader.find("#notice").is_displayed()
    reader.open("#drift-h9-mean")
    assert "no view called “drift-h9-mean”" in reader.find("#notice").text


def test_methods_that_lack_data_sets_stay_last_and_the_files_are_the_table_on_screen(reader, tmp_path):
    reader.open("#panel-h1-mean")
    for better_first in (True, False):
        reader.sort("overall", "win_rate")
        assert {"cdot", "lssae", "sde-edg"} == set(reader.methods()[-3:])  # They apply to one of the nine.
        assert reader.find("[aria-sort]").get_attribute("aria-sort") == ("descending" if better_first else "ascending")
    lines = list(csv.DictReader(reader.download("overall", "csv").read_text(encoding="utf-8").splitlines()))
    assert [line["method"] for line in lines] == reader.methods()
    rates = [round(float(line["win_rate"]), 9) for line in lines if line["datasets"] == "9"]  # Some are tied.
    assert rates == sorted(rates) and all(float(line["cpu_seconds"]) > 0 for line in lines)
    files = [reader.download("overall", "tex")]
    assert "& Cost" in files[0].read_text()

    reader.open("#drift-h1-mean&scores=-gas")
    lines = csv_rows(reader.download("scores", "csv"))
    errors = [float(line["gas"]) for line in lines]
    assert [line["method"] for line in lines] == reader.methods("scores") and errors == sorted(errors, reverse=True)
    files.append(reader.download("scores", "tex"))
    worst = reader.find("[data-table=scores] tbody a").text
    parts = files[1].read_text().split("\\midrule\n")[1:]
    assert parts and all(part.startswith(worst) for part in parts)

    reader.open("#standard-h1-mean&scores=method")
    files.append(reader.download("scores", "tex"))
    if not shutil.which("pdflatex"):
        pytest.skip("pdflatex is not installed, so the files were not compiled")
    for file in files:
        done = subprocess.run(["pdflatex", "-halt-on-error", "-draftmode", file], cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, done.stdout


def test_a_phone_in_the_dark_shows_every_suite_and_keeps_the_focus_in_sight(reader):
    browser = reader.browser
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", PHONE)
    dark = {"name": "prefers-color-scheme", "value": "dark"}
    browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": [dark]})
    reader.open("#standard-h1-mean")
    assert reader.find("body").value_of_css_property("background-color") == "rgba(19, 20, 22, 1)"
    row = reader.find("[data-table=scores] [data-method=my-method]").text
    assert f"{AWKWARD}‡,§" in row and "50.00 ± 0.00" in row and AWKWARD in reader.find("#submissions").text
    assert not reader.find("[name=over]").is_displayed()  # The standard suite has one period, so it has no worst.

    is_in_sight = """
        const element = document.activeElement, box = element.getClientRects()[0];
        const ends = [box.left + 2, box.right - 2].map((x) => document.elementFromPoint(x, box.top + box.height / 2));
        return ends.every((found) => element.contains(found));
    """
    for table, presses in (("overall", 6), ("scores", 16)):
        browser.execute_script("arguments[0].focus()", reader.find(f"[data-table={table}] .scroll"))
        for keys in ([Keys.TAB], [Keys.SHIFT, Keys.TAB]):
            for _ in range(presses - len(keys)):
                browser.switch_to.active_element.send_keys(*keys)
                assert browser.execute_script(is_in_sight), browser.switch_to.active_element.text

    for option in Select(reader.find("[name=suite]")).options:
        option.click()
        assert reader.find("#verdict").text and reader.find("#answer").text
        assert browser.execute_script("return document.documentElement.scrollWidth") <= PHONE["width"]
