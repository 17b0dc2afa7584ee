/* Records, laid out for a reader. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

#include "table.h"

/* The verdict, its reason, the tests and every block of text. Unless all_tests, a long run of
 * passed tests is left out. */
void report_record(const json_t *record, bool all_tests);

/* Who handed in what: of a record, or of a submission that has none yet. */
void report_heading(const json_t *submission);

/* Adds four cells: the verdict, the tests passed with the score, the time and the memory. */
void report_add_outcome(struct table *table, const json_t *record);
#define REPORT_OUTCOME_HEADINGS "VERDICT", ">PASSED", ">TIME", ">MEMORY"

/* EXIT_ACCEPTED for AC, EXIT_TROUBLE for JE, else EXIT_REJECTED. */
int report_exit_status(const json_t *record);
