"""Headless Chromium, which fails the test if a page writes to its console."""

import contextlib
import os
import pathlib

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

FLAGS = [
    "--headless",
    "--disable-gpu",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE localhost , EXCLUDE 127.0.0.1",
    "--window-size=1200,3000",
]


class Browser(webdriver.Chrome):
    def show(self, file):
        self.get(pathlib.Path(file).resolve().as_uri())

    def one(self, selector):
        return self.find_element("css selector", selector)

    def texts(self, selector):
        script = "return [...document.querySelectorAll(arguments[0])].map(e => e.textContent)"
        return [t.replace("\xa0", " ") for t in self.execute_script(script, selector)]

    def text(self, selector):
        [only] = self.texts(selector)
        return only


@contextlib.contextmanager
def start():
    options = webdriver.ChromeOptions()
    # Chromium's sandbox refuses to start as root.
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with Browser(service=Service("/usr/bin/chromedriver"), options=options) as browser:
        yield browser
        assert browser.get_log("browser") == []
