/* A submission that does what it is told: "ACTION [ARGUMENT]", as arguments or on stdin. */
#pragma once

struct action {
    const char *name;
    void (*perform)(const char *argument);
};

/* Each list ends with a NULL name. */
extern const struct action consuming_actions[], reaching_actions[];
