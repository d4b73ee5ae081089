"""`estimates.py NET FILE…` holds each estimate that rests on no guess to a run."""

import json
import subprocess
import sys
from pathlib import Path


def report(command: str, file: str) -> dict:
    options = ["-n", "8", "--net", sys.argv[1], "-q", "--report", "e.json"]
    subprocess.run(["ccopt", command, file, *options], check=True, capture_output=True)
    return json.loads(Path("e.json").read_text())


for file in sys.argv[2:]:
    estimate = report("analyze", file)["estimate"]
    if estimate["guesses"]:
        print("guessed", Path(file).stem)
        continue
    run = report("run", file)["run"]
    sent = sum(pair["bytes"] for pair in run["traffic"])
    time = run["time_ps"]["total"]
    assert abs(estimate["bytes"] / sent - 1) <= 0.05, file
    assert abs(estimate["time_ps"]["total"] / time - 1) <= 0.05, file
    print("agrees", Path(file).stem)
