"""`show.py SELECTOR PAGE…` prints the text of each match, as a browser has it."""

import sys

import browser

with browser.start() as page:
    for file in sys.argv[2:]:
        page.show(file)
        for text in page.texts(sys.argv[1]):
            print(" ".join(text.split()))
