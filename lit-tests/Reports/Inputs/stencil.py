"""`stencil.py SIDE [SEED]` prints a periodic 2-D stencil, with its ranks shuffled by SEED."""

import random
import sys

side = int(sys.argv[1])
ranks = list(range(side * side))
if sys.argv[2:]:
    random.Random(int(sys.argv[2])).shuffle(ranks)
for at, rank in enumerate(ranks):
    y, x = divmod(at, side)
    for dx, dy in [(1, 0), (-1, 0), (0, 1), (0, -1)]:
        print(rank, ranks[(x + dx) % side + (y + dy) % side * side], 4096, sep=",")
