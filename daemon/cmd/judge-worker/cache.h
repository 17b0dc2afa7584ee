/* The problems and submissions that this worker has fetched, by SHA-256, beneath STATE/worker.
 * Past cache_size, what was used longest ago goes, except for the files of jobs in hand. */
#pragma once

#include "model/job.h"
#include "remote/download.h"

struct cache;
struct cache_entry;

/* A job's files, which stay until they are released. */
struct cached_files {
    struct cache_entry *problem, *submission;
};

/* Fails if another worker has the folder. */
int cache_open(const struct config *config, struct cache **ret_cache, struct error *err);
void cache_free(struct cache *cache);

/* Fetches what is missing. It blocks, and one thread at a time may call it. Release the files
 * even if it fails. */
int cache_acquire(struct cache *cache, struct downloader *downloader, const char *ticket,
                  const struct job *job, struct cached_files *files, struct error *err);
/* From any thread. */
void cached_files_release(struct cached_files *files);

const char *cache_entry_path(const struct cache_entry *entry);
