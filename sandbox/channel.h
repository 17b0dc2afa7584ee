/* The messages between a client and its judge-box. Both come from one build, so structs travel as
 * they are, over two SOCK_SEQPACKET sockets: one to the runner and one to the mounter. */
#pragma once

#include <sys/types.h>

#include "sandbox/box.h"

enum {
    CHANNEL_RUNNER_FD = 3,
    CHANNEL_MOUNTER_FD = 4,
    CHANNEL_FDS = 2,
    CHANNEL_STRINGS = 2048,
    CHANNEL_STRING_BYTES = 96 * 1024,
    /* The runner and the mounter count towards the box's cgroup. */
    CHANNEL_BOX_THREADS = 2,
};

enum request_kind {
    /* To the mounter. */
    REQUEST_MOUNT,   /* strings: source, target, source, target... */
    REQUEST_SCRATCH, /* limits.scratch_bytes; the reply has the folder */
    REQUEST_OPEN,    /* strings: a host path; the reply has the file */
    /* To the runner. */
    REQUEST_COUNTERS, /* descriptors: the cgroup's CPU use and its refused forks */
    REQUEST_RUN,      /* strings: argv, then envp; descriptors: stdin, stdout */
    REQUEST_CANCEL,   /* has no reply of its own */
};

struct request {
    enum request_kind kind;
    struct box_limits limits;
    bool stderr_to_stdout;
    size_t argument_count;
    size_t string_count;
    size_t string_bytes;
    char strings[CHANNEL_STRING_BYTES];
};

struct reply {
    int status; /* 0, or a negative errno with a message in error */
    union {
        struct box_error error;
        struct box_usage usage;
        pid_t pid; /* the first message on the mounter's socket, with the box's pidfd */
    };
};

/* Empties a request without touching its string space. */
void channel_request_init(struct request *request, enum request_kind kind);
/* False if it does not fit. */
bool channel_request_add(struct request *request, const char *string);
/* Points at each string in turn; ret_strings has room for CHANNEL_STRINGS and a NULL. */
void channel_request_split(struct request *request, char **ret_strings);
size_t channel_request_size(const struct request *request);
size_t channel_reply_size(const struct reply *reply);

/* These return 0, or -1 with errno set: to EPIPE if the other end is gone. */
int channel_send(int socket_fd, const void *message, size_t size, const int *fds, size_t fd_count);
/* Descriptors that did not come are -1. */
int channel_receive(int socket_fd, void *message, size_t size, int ret_fds[CHANNEL_FDS]);

/* The number after key in a cgroup's counter file, or at its start if key is "". -1 if none. */
int64_t channel_read_counter(int fd, const char *key);
