"""Lets the memory limit bound recursion, as it does in the other languages."""

import sys

sys.setrecursionlimit(100_000_000)
