"""Calls the submission, which the judge provides as the module `solution`."""

import sys

from solution import TwoLadders  # type: ignore

sx, lx1, lx2, count, *values = map(int, sys.stdin.read().split())
print(TwoLadders().minSteps(sx, lx1, lx2, values[:count], values[count:]))
