"""`terminate.py DIRECTORY COMMAND…` sends SIGTERM when the command starts on its two JSON files."""

import json
import pathlib
import signal
import subprocess
import sys
import time

directory = pathlib.Path(sys.argv[1])
before = set(directory.iterdir())
with subprocess.Popen(sys.argv[2:]) as command:
    while set(directory.iterdir()) == before and command.poll() is None:
        time.sleep(0.001)
    command.terminate()
assert command.returncode in (-signal.SIGTERM, 128 + signal.SIGTERM, 0)
written = set(directory.iterdir()) - before
assert len(written) in (0, 2)
for file in written:
    assert file.suffix == ".json" and json.loads(file.read_text())
