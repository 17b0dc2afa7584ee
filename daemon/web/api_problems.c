/* Problems: their limits and statements, and nothing of their tests but the number. */
#include <errno.h>
#include <math.h>

#include "base/units.h"
#include "web/api.h"
#include "web/statement.h"

static json_t *valid_string(const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    return json_string(valid);
}

static json_t *describe_limits(const struct limits *limits)
{
    json_t *json = json_pack("{sI,sI}", "memory_kib", (json_int_t)(limits->memory_bytes / KIB),
                             "output_kib", (json_int_t)(limits->output_bytes / KIB));
    if (limits->cpu_us > 0)
        json_object_set_new(json, "time_ms", json_real((double)limits->cpu_us / MILLISECOND_US));
    return json;
}

static json_t *describe(const struct catalog_entry *entry, bool staff)
{
    const struct problem *problem = entry->problem;
    json_t *json = json_pack("{so,so}", "id", valid_string(entry->id), "title",
                             valid_string(problem && problem->title ? problem->title : entry->id));
    if (!problem) {
        json_object_set_new(json, "broken", json_true());
        /* The error may quote a test. */
        if (staff)
            json_object_set_new(json, "error", valid_string(entry->error));
        return json;
    }

    json_object_set_new(json, "limits", describe_limits(&problem->limits));
    json_object_set_new(json, "tests", json_integer(problem->tests->len));
    json_object_set_new(json, "interactive", json_boolean(problem->interactor));
    if (problem->scoring != SCORING_NONE && isfinite(problem->root->max_score))
        json_object_set_new(json, "max_score", json_real(problem->root->max_score));
    if (problem->languages) {
        json_t *languages = json_array();
        for (const char *const *id = problem->languages; *id; id++)
            json_array_append_new(languages, valid_string(*id));
        json_object_set_new(json, "languages", languages);
    }
    return json;
}

struct reply *api_problems(const struct api_call *call, struct error *err)
{
    (void)err;
    const GPtrArray *entries = call->judge->catalog->entries;
    json_t *problems = json_array();
    for (guint i = 0; i < entries->len; i++)
        json_array_append_new(problems, describe(entries->pdata[i], call->request->staff));
    return reply_json(HTTP_OK, json_pack("{si,so}", "format", REPLY_FORMAT, "problems", problems));
}

static struct reply *no_such_problem(const struct api_call *call)
{
    return reply_error(HTTP_NOT_FOUND, "there is no problem %s", call->id);
}

struct reply *api_problem(const struct api_call *call, struct error *err)
{
    const struct catalog_entry *entry = catalog_find(call->judge->catalog, call->id);
    if (!entry)
        return no_such_problem(call);

    json_t *statement = NULL;
    if (entry->problem && entry->problem->statement_path &&
        statement_read(entry->problem, &statement, err) < 0)
        return NULL;

    json_t *json = json_pack("{si}", "format", REPLY_FORMAT);
    json_object_update_new(json, describe(entry, call->request->staff));
    if (statement)
        json_object_set_new(json, "statement", statement);
    return reply_json(HTTP_OK, json);
}

struct reply *api_problem_file(const struct api_call *call, struct error *err)
{
    const struct catalog_entry *entry = catalog_find(call->judge->catalog, call->id);
    if (!entry || !entry->problem)
        return no_such_problem(call);

    GBytes *content = NULL;
    int r = statement_read_file(entry->problem, call->file, &content, err);
    if (r < 0)
        return r == -ENOENT ? reply_error(HTTP_NOT_FOUND, "the statement has no such file") : NULL;

    /* An SVG or a PDF can hold scripts, so neither may become a page of this site. */
    struct reply *reply = reply_new(HTTP_OK, reply_type_of(call->file), content);
    reply->download = true;
    return reply;
}
