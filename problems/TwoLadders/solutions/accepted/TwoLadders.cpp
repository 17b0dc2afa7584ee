// The class form, with the harness that an editor plug-in leaves in the file. Works from the top.
#include <algorithm>
#include <cstdlib>
#include <map>
#include <set>
#include <vector>
using namespace std;

class TwoLadders
{
    long long left = 0, right = 0, after_left = 0, after_right = 0;

    // The walking that remains on arriving at x on the floor that was handled last.
    long long remaining(long long x) const
    {
        return right - left + min(llabs(x - left) + after_right, llabs(x - right) + after_left);
    }

  public:
    long long minSteps(int sx, int lx1, int lx2, vector<int> X, vector<int> Y)
    {
        map<int, set<int>, greater<int>> floors;
        for (size_t i = 0; i < X.size(); i++)
            floors[Y[i]].insert(X[i]);
        floors.emplace(0, set<int>{sx});

        long long from_first = 0, from_second = 0;
        int top = floors.begin()->first;
        for (const auto &[y, coins] : floors) {
            auto after = [&, is_top = y == top](long long x) {
                return is_top ? 0 : min(llabs(x - lx1) + from_first, llabs(x - lx2) + from_second);
            };
            after_left = after(left = *coins.begin());
            after_right = after(right = *coins.rbegin());
            from_first = remaining(lx1);
            from_second = remaining(lx2);
        }
        return top + remaining(sx);
    }
};

// BEGIN CUT HERE
int main()
{
    return TwoLadders().minSteps(10, 0, 100, {47, 42}, {0, 0}) != 37;
}
// END CUT HERE
