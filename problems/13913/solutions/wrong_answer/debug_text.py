"""Right, but a line that was meant for debugging follows the answer. Fails on every input."""

n, k = map(int, input().split())
parents = {n: -1}
layer = [n]
while k not in parents:
    fresh = {y: x for x in layer for y in (x - 1, x + 1, 2 * x) if y not in parents}
    parents.update(fresh)
    layer = [y for y in fresh if 0 <= y <= 100000]

route = []
while k != -1:
    route.append(k)
    k = parents[k]
print(len(route) - 1)
print(*reversed(route))
print("visited:", len(parents))
