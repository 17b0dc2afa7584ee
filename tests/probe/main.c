#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

#include "probe.h"

/* For a last word "confess": reads all input, states its own use on stderr, and fails so that the
 * record keeps that. */
static int confess(void)
{
    char text[4096];
    while (fread(text, 1, sizeof text, stdin) > 0)
        continue;
    FILE *pages = fopen("/proc/self/smaps_rollup", "r");
    while (pages && fgets(text, sizeof text, pages) && strncmp(text, "Rss:", 4) != 0)
        continue;
    struct rusage children;
    struct timespec own;
    getrusage(RUSAGE_CHILDREN, &children);
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &own);
    long us = (own.tv_sec + children.ru_utime.tv_sec + children.ru_stime.tv_sec) * 1000000 +
              own.tv_nsec / 1000 + children.ru_utime.tv_usec + children.ru_stime.tv_usec;
    fprintf(stderr, "CPU: %ld us %s", us, text);
    return 1;
}

int main(int argc, char **argv)
{
    char name[64] = "", argument[4096] = "", last[16] = "";
    if (argc > 1) {
        snprintf(name, sizeof name, "%s", argv[1]);
        snprintf(argument, sizeof argument, "%s", argc > 2 ? argv[2] : "");
    } else if (scanf("%63s %4095s %15s", name, argument, last) < 1) {
        return 64;
    }

    const struct action *lists[] = {consuming_actions, reaching_actions};
    for (size_t i = 0; i < 2; i++) {
        for (const struct action *action = lists[i]; action->name; action++) {
            if (strcmp(action->name, name) == 0) {
                action->perform(argument);
                return strcmp(last, "confess") == 0 ? confess() : 0;
            }
        }
    }
    return 64;
}
