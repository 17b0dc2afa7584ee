"""Looks a position up before it checks that it is in range. Fails on 20 0."""

seeker, hider = map(int, input().split())
trail: list[int | None] = [None] * 100001
trail[seeker] = seeker
frontier = [seeker]
for here in frontier:
    if here == hider:
        break
    for there in (here + 1, here - 1, here * 2):
        if trail[there] is None and 0 <= there <= 100000:
            trail[there] = here
            frontier.append(there)

steps = [hider]
while steps[-1] != seeker:
    steps.append(trail[steps[-1]] or 0)
print(len(steps) - 1)
print(*steps[::-1])
