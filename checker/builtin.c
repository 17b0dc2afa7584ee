#include "checker/builtin.h"

#include <assert.h>
#include <inttypes.h>
#include <string.h>

#include "checker/hide_and_seek.h"
#include "checker/rng.h"
#include "checker/two_ladders.h"

const struct builtin_problem *const builtin_problems[] = {
    &hide_and_seek_problem,
    &two_ladders_problem,
    NULL,
};

const struct builtin_problem *builtin_find(const char *name)
{
    for (const struct builtin_problem *const *problem = builtin_problems; *problem; problem++)
        if (strcmp((*problem)->name, name) == 0)
            return *problem;
    return NULL;
}

const struct builtin_generator *builtin_find_generator(const struct builtin_problem *problem,
                                                       const char *name)
{
    for (const struct builtin_generator *each = problem->generators; each->name; each++)
        if (strcmp(each->name, name) == 0)
            return each;
    return NULL;
}

struct builtin_input builtin_input_for(const struct builtin_generator *generator, uint64_t seed)
{
    struct rng rng = rng_new(seed);
    struct builtin_input input;
    generator->generate(&rng, &input);
    return input;
}

void builtin_input_append(struct builtin_input *input, int64_t value, char separator)
{
    size_t room = sizeof input->data - input->size;
    int written = snprintf(input->data + input->size, room, "%" PRId64 "%c", value, separator);
    assert(written > 0 && (size_t)written < room);
    input->size += (size_t)written;
}
