/* What may be shown without the staff token, of the things that are not records. */
#pragma once

#include <jansson.h>
#include <stdbool.h>

/* A new reference to a submission or job of store/query.h, with only what this reader may see. */
json_t *public_submission(json_t *submission, bool staff);
/* The same for a record. */
json_t *public_record(json_t *record, bool staff);
