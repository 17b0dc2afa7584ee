"""Breadth-first search from K with the moves reversed, so the links lead from N to K."""

from collections import deque

start, goal = map(int, input().split())
following = {goal: goal}
queue = deque([goal])
while start not in following:
    at = queue.popleft()
    for earlier in (at + 1, at - 1) if at % 2 else (at // 2, at + 1, at - 1):
        if 0 <= earlier <= 100000 and earlier not in following:
            following[earlier] = at
            queue.append(earlier)

path = [start]
while path[-1] != goal:
    path.append(following[path[-1]])
print(len(path) - 1)
print(*path)
