/* One life of a judge-box process, as its client holds it. */
#pragma once

#include "sandbox/cgroup.h"
#include "sandbox/protocol.h"

struct link {
    int runner_fd, mounter_fd, pidfd;
    struct cgroup *cgroup; /* may be NULL */
};

#define LINK_CLOSED ((struct link){-1, -1, -1, NULL})

/* argv is judge-box's: its path, then the folders to hide. */
int link_open(struct link *link, char *const *argv, struct box_error *err);
/* Kills the box and waits until everything in it is gone. */
void link_close(struct link *link);

/* These give -EPIPE if the box is no use any more. ret_fd may be NULL. */
int link_send(int socket_fd, const struct request *request, const int *fds, size_t fd_count,
              struct box_error *err);
int link_receive(int socket_fd, struct reply *ret_reply, int *ret_fd, struct box_error *err);
