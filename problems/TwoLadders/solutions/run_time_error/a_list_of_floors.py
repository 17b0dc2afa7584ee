"""A class with one list entry for each floor, up to a height that the examples never reach."""


class TwoLadders:
    def minSteps(self, sx: int, lx1: int, lx2: int, X: list[int], Y: list[int]) -> int:
        rows: list[list[int]] = [[] for _ in range(1000)]
        for i, floor in enumerate(Y):
            rows[floor].append(X[i])

        doors, best = [sx, sx], [0, 0]
        for row in rows[: max(Y) + 1]:
            stops = list(zip(doors, best, strict=True))
            if row:
                width = max(row) - min(row)
                stops = [
                    (min(row) + max(row) - end, time + abs(door - end) + width)
                    for door, time in stops
                    for end in (min(row), max(row))
                ]
            doors = [lx1, lx2]
            best = [1 + min(time + abs(x - door) for x, time in stops) for door in doors]
        return min(time for _, time in stops)
