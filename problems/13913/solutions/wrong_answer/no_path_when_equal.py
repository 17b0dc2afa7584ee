"""Returns early when N = K, and forgets the second line. Fails on 0 0."""


def shortest(n: int, k: int) -> list[int]:
    if k <= n:
        return list(range(n, k - 1, -1))
    if k == 1:
        return [0, 1]
    if k % 2:
        return min(shortest(n, k - 1), shortest(n, k + 1), key=len) + [k]
    by_doubling = shortest(n, k // 2) + [k]
    return by_doubling if len(by_doubling) <= k - n else list(range(n, k + 1))


path = shortest(*map(int, input().split()))
print(len(path) - 1)
if len(path) > 1:
    print(*path)
