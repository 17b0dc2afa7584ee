#include <bits/stdc++.h>
using namespace std;

long descend(long depth)
{
    volatile long frame[4] = {1};
    return depth ? descend(depth - 1) + frame[0] : 0;
}

int main()
{
    string mode;
    long n;
    ifstream("/dev/stdin") >> mode >> n;
    atomic<long> result = 0;
    if (mode == "crash")
        throw runtime_error("on purpose");
    if (mode == "recurse")
        result = descend(n);
    if (mode == "threads") {
        vector<thread> threads;
        for (long i = 0; i < n; i++)
            threads.emplace_back([&] { result++; });
        for (auto &each : threads)
            each.join();
    }
    if (mode == "allocate") {
        vector<char> block(n << 20, 1);
        result = block.back() * n;
    }
    cout << result << endl;
}
