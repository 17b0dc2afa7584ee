/* Hands waiting submissions to the local slots and to remote workers, and stores what comes back.
 * The store decides whose turn it is. Everything here runs on the loop's thread. */
#pragma once

#include <jansson.h>

#include "model/job.h"
#include "store/jobs.h"

struct scheduler;
/* A claimed job. Its problem's revision stays on disk for as long as it exists. */
struct task;

/* The next job that can_grade accepts (NULL accepts all), or NULL if there is none or grading is
 * paused. Jobs of broken problems are never offered. worker is shown until the task ends. */
struct task *scheduler_claim(struct scheduler *scheduler, const char *worker,
                             store_can_grade *can_grade, void *context);

/* Borrowed from the task. language is always set. */
const struct job *task_job(const struct task *task);

/* {stage, done, total}, for clients that wait. */
void task_progress(struct task *task, json_t *progress);

/* Each of these ends and frees the task, and cannot fail: what the store cannot take now is kept
 * until it can. They never call back; service_remote_pump follows from the loop. */

/* Stores a result (format/result_json.h), which is borrowed. worker NULL means the claim's. */
void task_finish(struct task *task, json_t *result, const char *worker);
/* Puts the job back at no cost to it. */
void task_release(struct task *task);
/* Puts the job back because its worker died. The STORE_MAX_DEATHS-th time gives JE. */
void task_fail(struct task *task, const char *cause);
/* Gives JE now. */
void task_give_up(struct task *task, const char *message);
