"""The class form. Keeps the least walking for each place where the player may stand."""


class TwoLadders:
    def minSteps(self, sx: int, lx1: int, lx2: int, X: list[int], Y: list[int]) -> int:
        walked = {sx: 0}

        def reach(x: int) -> int:
            return min(cost + abs(place - x) for place, cost in walked.items())

        for floor in sorted(set(Y)):
            if floor > 0:
                walked = {lx1: reach(lx1), lx2: reach(lx2)}
            row = [X[i] for i in range(len(X)) if Y[i] == floor]
            left, right = min(row), max(row)
            walked = {left: reach(right) + right - left, right: reach(left) + right - left}
        return max(Y) + min(walked.values())
