#include "identity.h"

#include <fcntl.h>
#include <linux/capability.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#include "sandbox/fail.h"

enum {
    MAP_BYTES = 4096
};

static int write_setting(pid_t box, const char *name, const char *text, struct box_error *err)
{
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", box, name);
    scoped_fd fd = open(path, O_WRONLY | O_CLOEXEC);
    if (fd < 0 || write(fd, text, strlen(text)) < 0)
        return fail_errno(err, "cannot write the user namespace's %s", name);
    return 0;
}

/* Root's mounter must pass through any user's folders, which takes having their IDs mapped. */
static int map_every_id(pid_t box, const char *name, struct box_error *err)
{
    char path[64], line[128], map[MAP_BYTES] = "";
    snprintf(path, sizeof path, "/proc/self/%s", name);
    FILE *own = fopen(path, "re");
    if (!own)
        return fail_errno(err, "cannot read %s", path);
    while (fgets(line, sizeof line, own)) {
        char first[16], count[16];
        size_t used = strlen(map);
        if (sscanf(line, "%15s %*s %15s", first, count) == 2)
            snprintf(map + used, sizeof map - used, "%s %s %s\n", first, first, count);
    }
    fclose(own);
    return write_setting(box, name, map, err);
}

static int map_one_id(pid_t box, const char *name, unsigned id, struct box_error *err)
{
    char map[64];
    snprintf(map, sizeof map, "%d %u 1\n", IDENTITY_NOBODY, id);
    return write_setting(box, name, map, err);
}

int identity_map(pid_t box, bool host_root, struct box_error *err)
{
    if (host_root) {
        int r = map_every_id(box, "uid_map", err);
        return r < 0 ? r : map_every_id(box, "gid_map", err);
    }
    int r = write_setting(box, "setgroups", "deny", err);
    if (r == 0)
        r = map_one_id(box, "uid_map", geteuid(), err);
    return r < 0 ? r : map_one_id(box, "gid_map", getegid(), err);
}

/* glibc's wrappers would change every thread. */
static int become_nobody(void)
{
    const int id = IDENTITY_NOBODY;
    if (prctl(PR_SET_KEEPCAPS, 1) < 0 || syscall(SYS_setgroups, 0, NULL) < 0 ||
        syscall(SYS_setresgid, id, id, id) < 0 || syscall(SYS_setresuid, id, id, id) < 0)
        return -1;
    return prctl(PR_SET_DUMPABLE, 0);
}

int identity_confine_thread(bool host_root, struct box_error *err)
{
    if (unshare(CLONE_FS) < 0 || prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) < 0)
        return fail_errno(err, "cannot confine the runner");
    for (int capability = 0; prctl(PR_CAPBSET_READ, capability) >= 0; capability++) {
        if (prctl(PR_CAPBSET_DROP, capability) < 0)
            return fail_errno(err, "cannot drop capability %d", capability);
    }
    if (host_root && become_nobody() < 0)
        return fail_errno(err, "cannot become user %d", IDENTITY_NOBODY);

    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = {
        {.effective = CAP_TO_MASK(CAP_SYS_PTRACE), .permitted = CAP_TO_MASK(CAP_SYS_PTRACE)}};
    if (syscall(SYS_capset, &header, sets) < 0)
        return fail_errno(err, "cannot drop capabilities");
    return 0;
}
