#include <stdio.h>
#include <string.h>

#include "probe.h"

int main(int argc, char **argv)
{
    char name[64] = "", argument[4096] = "";
    if (argc > 1) {
        snprintf(name, sizeof name, "%s", argv[1]);
        snprintf(argument, sizeof argument, "%s", argc > 2 ? argv[2] : "");
    } else if (scanf("%63s %4095s", name, argument) < 1) {
        return 64;
    }

    const struct action *lists[] = {consuming_actions, reaching_actions};
    for (size_t i = 0; i < 2; i++) {
        for (const struct action *action = lists[i]; action->name; action++) {
            if (strcmp(action->name, name) == 0) {
                action->perform(argument);
                return 0;
            }
        }
    }
    return 64;
}
