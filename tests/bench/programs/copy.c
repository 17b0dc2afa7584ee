#include <unistd.h>

int main(void)
{
    static char buffer[1 << 16];
    for (ssize_t size; (size = read(0, buffer, sizeof buffer)) > 0;) {
        if (write(1, buffer, (size_t)size) != size)
            return 1;
    }
    return 0;
}
