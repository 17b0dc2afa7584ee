"""A class that charges one second from each floor with coins to the next, however far that is."""

from functools import cache


class TwoLadders:
    def minSteps(self, sx: int, lx1: int, lx2: int, X: list[int], Y: list[int]) -> int:
        floors = sorted({0, *Y})

        @cache
        def rest(index: int, at: int) -> int:
            xs = [x for x, y in zip(X, Y, strict=True) if y == floors[index]] or [at]
            low, high = min(xs), max(xs)
            return (
                high
                - low
                + min(
                    abs(at - low) + leave(index + 1, high), abs(at - high) + leave(index + 1, low)
                )
            )

        def leave(index: int, at: int) -> int:
            if index == len(floors):
                return 0
            return min(abs(at - ladder) + 1 + rest(index, ladder) for ladder in (lx1, lx2))

        return rest(0, sx)
