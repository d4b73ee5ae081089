"""The page of a design draws its one topology, and plots three fabrics."""

import sys

import browser

with browser.start() as page:
    page.show(sys.argv[1])
    assert page.text("#time").startswith("25.0")
    assert len(page.texts(".topology circle")) == 128
    assert page.texts(".topology path") == ["Plane 0", "Plane 1", "Plane 2"]
    assert len(page.texts("#by-reconfig circle")) == 3 * 5
    assert len(page.texts("#by-ports circle")) == 3 * 3
    assert page.texts("#rows td:first-child") == ["ocs:128", "fattree:128", "torus:128"]
