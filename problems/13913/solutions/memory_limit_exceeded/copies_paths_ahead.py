"""Keeps a copy of the path to each position, unless K is behind N. Fails on 75000 100000."""

import sys

origin, target = map(int, input().split())
if origin > target:
    print(origin - target)
    print(*range(origin, target - 1, -1))
    sys.exit()

texts = {origin: str(origin)}
todo = [origin]
for spot in todo:
    if target in texts:
        break
    for reached in (spot * 2, spot - 1, spot + 1):
        if reached in range(100001) and reached not in texts:
            texts[reached] = f"{texts[spot]} {reached}"
            todo.append(reached)
print(texts[target].count(" "))
print(texts[target])
