/* Shows what judgectl verify found in one problem. */
#pragma once

#include "setter/verify.h"

void verify_report_print(const char *problem, const struct verification *report);
void verify_report_print_json(const char *problem, const struct verification *report);
