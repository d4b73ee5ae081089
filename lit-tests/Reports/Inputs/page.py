"""For each NAME, holds NAME.html to NAME.json and NAME.schedule.json."""

import json
import math
import pathlib
import sys

import browser
from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.select import Select

SCALES = {"ps": 1, "ns": 1e3, "µs": 1e6, "ms": 1e9, "B": 1, "kB": 1e3, "MB": 1e6}


def load(file):
    return json.loads(pathlib.Path(file).read_text())


def expect(text, value):
    """`text` is `value` with a unit, to the digits that it shows."""
    number, unit = text.split()
    digits = len(number.partition(".")[2])
    assert abs(float(number) - value / SCALES[unit]) <= 0.501 / 10**digits, (
        text,
        value,
    )


def check_answer(page, report):
    run = report["run"]
    expect(page.text("#time"), run["time_ps"]["total"])
    expect(page.text("#traffic"), sum(sent["bytes"] for sent in run["traffic"]))
    times = [run["time_ps"]["total"]] + [b["time_ps"] for b in run["baselines"]]
    for text, time in zip(page.texts("#controls > b"), times, strict=True):
        expect(text, time)
    costliest = max(report["sites"], key=lambda site: site["time_ps"])
    assert page.texts("#costliest a")[0] == costliest["location"]


def check_phase(page, report, number, schedule):
    phase = report["phases"][number]
    Select(page.one("#phase")).select_by_value(str(number))
    sites = [site for site in report["sites"] if site["phase"] == number]
    traffic = [sent for site in sites for sent in site["traffic"]]
    connections, size, degree, time = page.text("#phase-facts").split(" · ")
    assert connections == f"{len(phase['connections']):,} connections"
    assert size == f"{sum(sent['bytes'] for sent in traffic):,} bytes"
    assert degree == f"degree {phase['degree']}"
    expect(time, phase["run"]["time_ps"]["total"])

    page.one("#slot").send_keys(Keys.HOME)
    for slot in range(phase["degree"]):
        circuits = [c for c in schedule["circuits"] if c["slot"] == slot]
        facts = f"Slot {slot} of 0–{phase['degree'] - 1}: {len(circuits):,} circuit"
        assert page.text("#slot-facts").startswith(facts)
        drawn = [title.rstrip("s") for title in page.texts("#network .circuit")]
        assert sorted(drawn) == sorted(
            f"Rank {c['src']} to rank {c['dst']}, {len(c['path']) - 1} hop"
            for c in circuits
        )
        page.one("#slot").send_keys(Keys.ARROW_RIGHT)

    if report["ranks"] <= 64:
        src, dst = phase["connections"][-1]
        matrix = page.one("#matrix")
        width = matrix.size["width"]
        x, y = (44 + (r + 0.5) * (width - 48) / report["ranks"] for r in (dst, src))
        offset = (math.floor(at - width / 2) for at in (x, y))
        ActionChains(page, 0).move_to_element_with_offset(matrix, *offset).perform()
        size = sum(s["bytes"] for s in traffic if (s["src"], s["dst"]) == (src, dst))
        assert page.text("#cell") == f"From rank {src} to rank {dst}: {size:,} bytes"


with browser.start() as page:
    for name in sys.argv[1:]:
        report, schedules = load(f"{name}.json"), load(f"{name}.schedule.json")
        page.show(f"{name}.html")
        check_answer(page, report)
        for number, schedule in enumerate(schedules.get("phases", [schedules])):
            check_phase(page, report, number, schedule)
        Select(page.one("#view")).select_by_value("load")
        assert page.text("#slot-facts").startswith("The busiest is the link from node")
        print("checked", name)
