"""Takes a leftmost coin at 0 for "no coin yet", so the next coin replaces it."""

import sys

start, first, second, n, *values = map(int, sys.stdin.read().split())
spans: dict[int, tuple[int, int]] = {}
for x, y in zip(values[:n], values[n:], strict=True):
    left, right = spans.get(y, (0, 0))
    spans[y] = min(left or x, x), max(right, x)

a = b = start
to_a = to_b = 0
for y, (left, right) in sorted(spans.items()):
    if y:
        to_a, to_b = (min(to_a + abs(a - x), to_b + abs(b - x)) for x in (first, second))
        a, b = first, second
    to_a, to_b = (min(to_a + abs(a - x), to_b + abs(b - x)) + right - left for x in (right, left))
    a, b = left, right
print(min(to_a, to_b) + max(spans))
