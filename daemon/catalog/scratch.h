/* A private temporary folder that stands in for STATE. Internal to catalog/. */
#pragma once

#include "base/error.h"

struct scratch {
    char *dir;
    int lock_fd; /* tells other processes that the folder is in use */
};

/* Also removes the folders that this user's killed processes left. */
int scratch_new(struct scratch **ret_scratch, struct error *err);
void scratch_free(struct scratch *scratch);
