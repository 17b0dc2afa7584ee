#include <string.h>

#include "expect.h"
#include "unit.h"

static void for_each_input(uint64_t count,
                           void (*visit)(const struct builtin_problem *, struct builtin_input *))
{
    for (const struct builtin_problem *const *problem = builtin_problems; *problem; problem++) {
        for (const struct builtin_generator *each = (*problem)->generators; each->name; each++) {
            for (uint64_t i = 0; i < count; i++) {
                struct builtin_input input = builtin_input_for(each, i);
                visit(*problem, &input);
            }
        }
    }
}

static void expect_valid(const struct builtin_problem *problem, struct builtin_input *input)
{
    struct check_reason why;
    if (!problem->validate(input_text(input), &why))
        fail_msg("%s: %s", why.message, input->data);
}

static void expect_own_answer_accepted(const struct builtin_problem *problem,
                                       struct builtin_input *input)
{
    expect_solved(problem, input_text(input));
}

static void generated_inputs_are_valid_and_solved(void **state)
{
    (void)state;
    for_each_input(300, expect_valid);
    for_each_input(10, expect_own_answer_accepted);
}

static uint64_t fingerprint;

static void add_to_fingerprint(const struct builtin_problem *problem, struct builtin_input *input)
{
    (void)problem;
    for (size_t i = 0; i < input->size; i++)
        fingerprint = fingerprint * 1000003 + (unsigned char)input->data[i];
}

/* Problems name a generator and a seed in place of their tests. */
static void generators_make_the_same_inputs_everywhere(void **state)
{
    (void)state;
    for_each_input(50, add_to_fingerprint);
    assert_int_equal(fingerprint, UINT64_C(0x6fb82224c74f2e4d));
}

/* Takes every seventh step where it can, so that chains are long and of many kinds. */
static void shrink_to_the_end(const struct builtin_problem *problem, struct builtin_input *input)
{
    for (int length = 0;; length++) {
        assert_in_range(length, 0, 2000);
        struct builtin_input simpler, chosen = {0};
        size_t step = 0;
        for (int i = 0; i <= length % 7 && problem->shrink(input_text(input), &step, &simpler);
             i++) {
            expect_valid(problem, &simpler);
            assert_string_not_equal(simpler.data, input->data);
            chosen = simpler;
        }
        if (chosen.size == 0)
            break;
        *input = chosen;
    }
    assert_in_range(input->size, 4, strlen("0 1 2\n1\n0\n1\n"));
}

static void shrink_steps_are_valid_and_end_at_the_smallest_inputs(void **state)
{
    (void)state;
    for_each_input(10, shrink_to_the_end);
}

static void finds_by_name(void **state)
{
    (void)state;
    assert_string_equal(builtin_find("two-ladders")->name, "two-ladders");
    assert_null(builtin_find("tokens"));
    assert_null(builtin_find_generator(builtin_find("hide-and-seek-4"), "huge"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(generated_inputs_are_valid_and_solved),
        cmocka_unit_test(generators_make_the_same_inputs_everywhere),
        cmocka_unit_test(shrink_steps_are_valid_and_end_at_the_smallest_inputs),
        cmocka_unit_test(finds_by_name),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
