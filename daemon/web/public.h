/* What the caller may see: everything with the staff token, and else what is safe on a projector.
 * Each function returns a new reference. */
#pragma once

#include "web/api.h"

json_t *public_record(const struct api_call *call, json_t *record);
/* Of a job, or of a submission and its records, as store/query.h gives them. */
json_t *public_submission(const struct api_call *call, json_t *submission);
