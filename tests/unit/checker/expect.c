#include "expect.h"

#include <stdlib.h>
#include <string.h>

#include "unit.h"

struct span text(const char *string)
{
    return (struct span){string, strlen(string)};
}

struct span input_text(const struct builtin_input *input)
{
    return (struct span){input->data, input->size};
}

void expect_verdict(enum check_verdict verdict, const struct check_reason *why, const char *reason)
{
    assert_string_equal(verdict == CHECK_ACCEPTED ? "accepted" : why->message,
                        reason ? reason : "accepted");
    assert_int_equal(verdict, reason ? CHECK_WRONG : CHECK_ACCEPTED);
}

void expect_judged(const struct builtin_problem *problem, const char *input, const char *output,
                   const char *reason)
{
    struct check_reason why;
    expect_verdict(problem->check(text(input), text(output), &why), &why, reason);
}

void expect_invalid(const struct builtin_problem *problem, const char *input, const char *reason)
{
    struct check_reason why;
    assert_false(problem->validate(text(input), &why));
    assert_string_equal(why.message, reason);
    assert_false(problem->solve(text(input), stdout, &why));
    assert_int_equal(problem->check(text(input), text("0"), &why), CHECK_JUDGE_ERROR);
}

void expect_solved(const struct builtin_problem *problem, struct span input)
{
    char *answer;
    size_t size;
    struct check_reason why;
    FILE *out = open_memstream(&answer, &size);
    assert_true(problem->solve(input, out, &why));
    fclose(out);
    expect_verdict(problem->check(input, (struct span){answer, size}, &why), &why, NULL);
    free(answer);
}
