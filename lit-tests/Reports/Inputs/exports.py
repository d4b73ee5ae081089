"""`exports.py NAME` holds NAME's matrices and trace to NAME.json."""

import collections
import csv
import json
import pathlib
import sys

import scipy.io


def read(ending):
    return pathlib.Path(sys.argv[1] + ending).read_text()


def rows(ending):
    return list(csv.DictReader(read(ending).splitlines()))


report = json.loads(read(".json"))
sent = {(s["src"], s["dst"]): s["bytes"] for s in report["run"]["traffic"]}
received = collections.Counter()
for (_, dst), size in sent.items():
    received[dst] += size
assert sent

matrix = scipy.io.mmread(sys.argv[1] + ".mtx")
assert matrix.shape == (report["ranks"],) * 2
assert dict(matrix.todok().items()) == sent
assert {(int(r["src"]), int(r["dst"])): int(r["bytes"]) for r in rows(".csv")} == sent
assert [(r["location"], int(r["bytes"])) for r in rows(".sites.csv")] == [
    (site["location"], sum(s["bytes"] for s in site["traffic"]))
    for site in report["sites"]
]

spans = [e for e in json.loads(read(".trace.json"))["traceEvents"] if e["ph"] == "X"]
end = max(span["ts"] + span["dur"] for span in spans)
assert round(end * 1e6) == report["run"]["time_ps"]["total"]
traced = collections.Counter()
for span in spans:
    traced[span["tid"]] += span["args"].get("bytes", 0)
assert traced == received
changes = sum(span["args"].get("reconfigurations", 0) for span in spans)
assert changes == report["run"]["reconfigurations"]

replayed = collections.Counter()
for src, action, *rest in map(str.split, read(".simgrid/actions.txt").splitlines()):
    if action == "isend":
        replayed[int(src), int(rest[0])] += int(rest[2])
assert replayed == sent
