"""The page of an MPI program shows its errors first, and each send's formula, callers and matrix."""

import sys

import browser
from selenium.webdriver.common.by import By

with browser.start() as page:
    page.show(sys.argv[1])
    assert "unmatched at counts.c:13" in page.text("header [role=alert]")
    assert page.texts(".formula code") == ["rank + 1, or rank + 4", "0"]
    callers = [text.replace("\xa0", " ") for text in page.texts(".caller")]
    assert callers == [
        "Called from counts.c:11: 4 messages · 1.6 kB",
        "Called from counts.c:12: 700 messages · 280.0 kB",
    ], callers
    links = page.find_elements(By.CSS_SELECTOR, "[data-site]")
    for link, connections in zip(links, ["11 connections", "1 connection "]):
        link.click()
        assert page.text("#phase-facts").startswith(connections)
