#include "web/public.h"

#include "format/record.h"

json_t *public_record(const struct api_call *call, json_t *record)
{
    if (call->request->staff)
        return json_incref(record);

    /* A drop that was refused may name any "problem" that its submitter cared to type. */
    json_t *shown = record_redact(record, RECORD_FOR_PROJECTOR);
    if (g_str_equal(record_text(record, "verdict"), "SE") &&
        !catalog_find(call->judge->catalog, record_text(record, "problem")))
        json_object_set_new(shown, "problem", json_string(""));
    return shown;
}

json_t *public_submission(const struct api_call *call, json_t *submission)
{
    /* Not the file's name: it is the submitter's free text. */
    static const char *const keys[] = {"id",       "problem", "user",   "language",
                                       "received", "state",   "rejudge"};
    if (call->request->staff)
        return json_incref(submission);

    json_t *shown = json_object();
    for (size_t i = 0; i < G_N_ELEMENTS(keys); i++)
        json_object_set(shown, keys[i], json_object_get(submission, keys[i]));
    json_t *records = json_object_get(submission, "records"), *record = NULL;
    if (!records)
        return shown;

    json_t *shown_records = json_array();
    size_t i = 0;
    json_array_foreach (records, i, record) {
        json_t *shown_record = public_record(call, record);
        json_object_set(shown, "problem", json_object_get(shown_record, "problem"));
        json_array_append_new(shown_records, shown_record);
    }
    json_object_set_new(shown, "records", shown_records);
    return shown;
}
