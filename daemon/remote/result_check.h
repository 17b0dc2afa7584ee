/* A result from the network is outside bytes. */
#pragma once

#include <jansson.h>

#include "base/error.h"

/* Parses the text of a result (format/result_json.h). It must have the fields that are always
 * there, each field must be of its type, and none may be unknown: that could pose as the record's
 * own "user" or "id". */
int result_check_parse(const void *text, size_t size, json_t **ret_result, struct error *err);
