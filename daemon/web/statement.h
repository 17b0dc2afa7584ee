/* A problem's statement, and the files that belong to it. */
#pragma once

#include <glib.h>
#include <jansson.h>

#include "base/error.h"
#include "model/problem.h"

/* {"html"} for Markdown, {"file"} for a PDF, and {"text"} for anything else. */
int statement_read(const struct problem *problem, json_t **ret_statement, struct error *err);

/* Reads the PDF, or an image that the Markdown shows. Every other name gives ENOENT: the tests lie
 * in the same folder. */
int statement_read_file(const struct problem *problem, const char *name, GBytes **ret_content,
                        struct error *err);
