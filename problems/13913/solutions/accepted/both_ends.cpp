// Searches from both ends, a layer at a time, until the two searches meet.
#include <deque>
#include <iostream>
#include <vector>

int main()
{
    const int size = 100001;
    int n, k;
    std::cin >> n >> k;

    std::vector<int> link[2] = {std::vector<int>(size, -1), std::vector<int>(size, -1)};
    std::vector<int> layer[2] = {{n}, {k}};
    link[0][n] = n;
    link[1][k] = k;
    int meeting = n == k ? n : -1;
    for (int side = 0; meeting < 0; side = !side) {
        std::vector<int> next;
        for (int x : layer[side]) {
            for (int y : {x + 1, side == 0 ? 2 * x : x % 2 == 0 ? x / 2 : -1, x - 1}) {
                if (y < 0 || y >= size || link[side][y] >= 0)
                    continue;
                link[side][y] = x;
                next.push_back(y);
                if (link[!side][y] >= 0)
                    meeting = y;
            }
        }
        layer[side].swap(next);
    }

    std::deque<int> path = {meeting};
    while (path.front() != n)
        path.push_front(link[0][path.front()]);
    while (path.back() != k)
        path.push_back(link[1][path.back()]);
    std::cout << path.size() - 1 << '\n';
    for (int position : path)
        std::cout << position << ' ';
}
