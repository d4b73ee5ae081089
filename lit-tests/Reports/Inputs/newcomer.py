"""Uses the pages of newcomer.test as a new user would."""

import json
import pathlib
import re

import browser
from selenium.webdriver import Keys
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

SCALES = {"ps": 1, "ns": 1e3, "µs": 1e6, "ms": 1e9}


def picoseconds(text):
    number, unit = text.lstrip("~").split()[:2]
    return float(number) * SCALES[unit]


def the_keyboard_reaches_peers_and_paths(page):
    page.show("placed.html")
    page.one("#rank").send_keys(Keys.ARROW_UP, Keys.ARROW_UP)
    circuits = json.loads(pathlib.Path("placed.schedule.json").read_text())["circuits"]
    [sent] = [circuit for circuit in circuits if circuit["src"] == 2]
    path = " → ".join(map(str, sent["path"]))
    cells = page.texts("#peers tr:first-child td")
    assert cells == ["to", str(sent["dst"]), "4,096", str(sent["slot"]), path], cells
    assert "its label is the rank" in page.text("#labels")


def going_back_shows_the_phase_that_is_named(page):
    page.show("run.html")
    Select(page.one("#phase")).select_by_value("1")
    facts = page.text("#phase-facts")
    page.show("placed.html")
    page.back()
    named = page.one("#phase").get_attribute("value")
    WebDriverWait(page, 10).until(
        lambda _: (page.text("#phase-facts") == facts) == (named == "1")
    )


def costs_add_up(page):
    for name in ["run.html", "estimate.html"]:
        page.show(name)
        lines = sum(map(picoseconds, page.texts("#costliest > b")))
        assert abs(lines / picoseconds(page.text("#time")) - 1) < 0.01, name
        assert re.search(r"reconfiguration \((99|100)", page.text("#split")), name


def the_link_reaches_the_fallback(page):
    page.show("estimate.html")
    target = page.one("a.warning").get_attribute("hash")
    assert "reshape" in page.text(target)


def what_is_missing_has_a_reason(page):
    page.show("any.html")
    assert "any number of ranks" in page.text(".notice")
    assert "No line sends" not in page.one("body").text
    page.show("late.html")
    Select(page.one("#phase")).select_by_value("2")
    assert "as the program runs" in page.text("#phase-note")


with browser.start() as page:
    the_keyboard_reaches_peers_and_paths(page)
    going_back_shows_the_phase_that_is_named(page)
    costs_add_up(page)
    the_link_reaches_the_fallback(page)
    what_is_missing_has_a_reason(page)
