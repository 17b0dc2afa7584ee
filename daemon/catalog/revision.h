/* The immutable trees beneath STATE/revisions, on the daemon's machine and on workers'.
 * Files with the same content share their storage between trees. */
#pragma once

#include "catalog/manifest.h"

/* The path of a tree, whether or not it exists. g_free it. */
char *revision_dir(const char *state_dir, const struct digest *revision);
/* A tree that exists is complete. */
bool revision_exists(const char *state_dir, const struct digest *revision);

/* The manifest of a tree that exists, as the text whose digest is the revision. g_free it. */
int revision_read_manifest(const char *state_dir, const struct digest *revision, char **ret_text,
                           size_t *ret_size, struct error *err);

/* Writes the entry's content to fd. The caller of this checks size and digest. */
typedef int revision_fetch(void *context, const struct manifest_entry *entry, int fd,
                           struct error *err);

/* Makes the tree if it is missing, fetching only the contents that no tree has. Fails with EBADMSG
 * if the manifest or a content does not match its digest. Builds may overlap each other. */
int revision_build(const char *state_dir, const struct digest *revision, const char *manifest_text,
                   size_t manifest_size, revision_fetch *fetch, void *context, struct error *err);

/* Removes every tree that is not in the NULL-terminated list, and what interrupted builds left.
 * Must not overlap a build. */
int revision_collect(const char *state_dir, const char *const *keep, struct error *err);
