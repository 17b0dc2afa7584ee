// The sum of two numbers, by way of the containers that a typical solution instantiates.
#include <bits/stdc++.h>
using namespace std;

int main()
{
    long a, b;
    cin >> a >> b;
    vector<vector<pair<int, long>>> edges = {{{1, a}}, {{2, b}}, {}};
    map<int, long> distance;
    priority_queue<pair<long, int>, vector<pair<long, int>>, greater<>> next;
    for (next.push({0, 0}); !next.empty();) {
        auto [cost, node] = next.top();
        next.pop();
        if (!distance.emplace(node, cost).second)
            continue;
        sort(edges[node].begin(), edges[node].end());
        for (auto [to, length] : edges[node])
            next.push({cost + length, to});
    }
    cout << distance[2] << '\n';
}
