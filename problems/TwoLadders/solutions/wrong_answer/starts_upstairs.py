"""Starts at sx on the lowest floor with coins, even if that is not floor 0."""

sx, *ladders = map(int, input().split())
input()
coins = list(zip(map(int, input().split()), map(int, input().split()), strict=True))

entries = [(sx, 0)]
for height in sorted({y for _, y in coins}):
    row = sorted(x for x, y in coins if y == height)
    exits = [
        (last, time + abs(x - first) + row[-1] - row[0])
        for x, time in entries
        for first, last in ((row[0], row[-1]), (row[-1], row[0]))
    ]
    entries = [(lx, min(time + abs(x - lx) for x, time in exits)) for lx in ladders]
print(height + min(time for _, time in exits))
