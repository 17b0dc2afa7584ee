/* judgectl run: grades a file on the spot, with no daemon and nothing stored. */
#include "output.h"
#include "run_job.h"

static void show_progress(const struct job_progress *progress, void *data G_GNUC_UNUSED)
{
    if (progress->stage == JOB_TESTING)
        output_progress("test %d of %d", progress->done + 1, progress->total);
    else
        output_progress("%s", job_stage_name(progress->stage));
}

int command_run(struct command *command)
{
    gboolean no_search = FALSE;
    const GOptionEntry options[] = {
        {"no-search", 0, 0, G_OPTION_ARG_NONE, &no_search,
         "Do not look for a counterexample after WA or RTE", NULL},
        G_OPTION_ENTRY_NULL,
    };
    const struct command_syntax syntax = {
        .operands = "PROBLEM FILE",
        .min_operands = 2,
        .max_operands = 2,
        .options = options,
        .details = "PROBLEM is an ID or, if it has a slash, the path of a folder or zip.",
    };
    if (!command_parse(command, &syntax))
        return EXIT_TROUBLE;

    cleanup_run_job struct run_job run = {0};
    struct error err;
    if (run_job_init(&run, command->config, command->argv[0], command->argv[1], &err) < 0)
        return command_fail(&err);

    run.job.search = !no_search;
    cleanup_result struct result *result = NULL;
    int r = grader_grade(run.grader, &run.job, &(struct grader_observer){.progress = show_progress},
                         &result, &err);
    output_progress_clear();
    if (r < 0)
        return command_fail(&err);
    json_auto_t *record = run_job_record(&run, result);
    return command_report(command, record);
}
