"""Times seeded random patterns on packet fabrics, with ccopt and with SimGrid's flow model."""

import json
import random
import re
import subprocess
from pathlib import Path

# In each, a pair has one path, so SimGrid routes as ccopt does.
FABRICS = [
    "torus:4x4,switching=packet,routing=xy,ports=6",
    "mesh:4x4,switching=packet,routing=xy,ports=2",
    "hypercube:4,switching=packet,routing=xy,ports=6",
    "crossbar:16,switching=packet,ports=6",
    "fattree:16,leaf=4,oversubscription=4,ports=6",
]
UNCORRECTED = [
    "--cfg=network/model:CM02",
    "--cfg=network/crosstraffic:0",
    "--cfg=network/TCP-gamma:0",
    "--cfg=surf/precision:1e-12",
]


def output(*words: str, cwd: str = ".") -> str:
    ended = subprocess.run(words, cwd=cwd, check=True, capture_output=True, text=True)
    return ended.stdout + ended.stderr


def main() -> None:
    pairs = [(src, dst) for src in range(16) for dst in range(16) if src != dst]
    for seed in range(20):
        draw = random.Random(seed)
        chosen = draw.sample(pairs, draw.randint(10, 200))
        rows = [f"{src},{dst},{draw.randint(10**7, 10**9)}\n" for src, dst in chosen]
        Path("p.csv").write_text("".join(rows))
        net = FABRICS[seed % len(FABRICS)] + ",rate=400Gbps"
        reports = ["--report", "p.json", "--report", "p.simgrid"]
        output("ccopt", "simulate", "p.csv", "--net", net, *reports)
        ours = json.loads(Path("p.json").read_text())["run"]["time_ps"]["total"] / 1e12
        files = ["-platform", "platform.xml", "-hostfile", "hostfile"]
        files += ["-replay", "trace.txt"]
        log = output("smpirun", "-np", "16", *files, *UNCORRECTED, cwd="p.simgrid")
        theirs = float(re.findall(r"Simulation time (\S+)", log)[0])
        print(f"{net}: {ours / theirs:.4f}")
        assert abs(ours / theirs - 1) <= 0.05


main()
