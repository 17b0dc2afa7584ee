/* Assertions that the checkers' tests share. */
#pragma once

#include "checker/builtin.h"

struct span text(const char *string);
struct span input_text(const struct builtin_input *input);

/* reason is the whole message, or NULL if the verdict must be "accepted". */
void expect_verdict(enum check_verdict verdict, const struct check_reason *why, const char *reason);
void expect_judged(const struct builtin_problem *problem, const char *input, const char *output,
                   const char *reason);
/* The validator, the solver and the checker all refuse the input. */
void expect_invalid(const struct builtin_problem *problem, const char *input, const char *reason);
/* The checker accepts what the solver prints. */
void expect_solved(const struct builtin_problem *problem, struct span input);
