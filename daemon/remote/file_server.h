/* Answers workers' requests for a job's files, reading the disk off the loop. */
#pragma once

#include "model/job.h"
#include "remote/link.h"
#include "remote/wire.h"

struct file_server;

/* A file that the job cannot do without could not be read. */
typedef void file_server_failure(void *context, const char *ticket, const char *why);

struct file_server *file_server_new(uv_loop_t *loop, struct link *link,
                                    file_server_failure *on_failure, void *context);
/* Nothing is sent or called afterwards. */
void file_server_stop(struct file_server *server);

/* Answers a fetch message about this job. Only the job's own files can be had. */
void file_server_answer(struct file_server *server, const struct wire_message *request,
                        const char *reply, const struct job *job, const char *manifest_path);
