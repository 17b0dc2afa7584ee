#include "web/public.h"

#include <glib.h>

#include "format/record.h"

json_t *public_submission(json_t *submission, bool staff)
{
    /* Not the file's name: it is the submitter's free text. */
    static const char *const shown[] = {"id",       "problem", "user",   "language",
                                        "received", "state",   "rejudge"};
    if (staff)
        return json_incref(submission);

    json_t *copy = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(shown); i++)
        json_object_set(copy, shown[i], json_object_get(submission, shown[i]));
    return copy;
}

json_t *public_record(json_t *record, bool staff)
{
    return record_redact(record, staff ? RECORD_FOR_STAFF : RECORD_FOR_PROJECTOR);
}
