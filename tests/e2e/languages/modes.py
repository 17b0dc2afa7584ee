import threading


def descend(depth: int) -> int:
    return descend(depth - 1) + 1 if depth else 0


with open(0) as stream:
    mode, number = stream.read().split()
n = int(number)
if mode == "recurse":
    print(descend(n))
elif mode == "threads":
    results: list[int] = []
    threads = [threading.Thread(target=results.append, args=(1,)) for _ in range(n)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    print(sum(results))
elif mode == "allocate":
    print(len(b"x" * (n << 20)) >> 20)
else:
    raise ValueError("on purpose")
