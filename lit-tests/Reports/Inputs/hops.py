"""Prints the degree and the mean hops of the schedule on standard input."""

import json
import sys

schedule = json.load(sys.stdin)
hops = [len(circuit["path"]) - 1 for circuit in schedule["circuits"]]
print(f"degree {schedule['degree']}, {sum(hops) / len(hops):.2f} hops")
assert schedule["degree"] == 4 and sum(hops) <= 1.25 * len(hops)
