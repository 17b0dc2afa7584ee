/* judge-unzip FOLDER < ZIP: unpacks a problem package for the catalog.
 *
 * It is a process of its own so that libarchive stays out of the daemon, and a zip that crashes or
 * stalls it breaks one problem only. It gives up its capabilities, and dies
 * with its parent. It exits 0, 3 if the disk is full, or else 1, with the reason on stderr. */
#include <linux/capability.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "base/units.h"
#include "catalog/manifest.h"
#include "unzip.h"

enum {
    MAX_CPU_SECONDS = 300
};

static int confine(struct error *err)
{
    struct __user_cap_header_struct header = {.version = _LINUX_CAPABILITY_VERSION_3};
    struct __user_cap_data_struct none[_LINUX_CAPABILITY_U32S_3] = {0};
    /* Root keeps its own: it may be working in a folder that belongs to the daemon's user. */
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) < 0 ||
        (geteuid() != 0 && syscall(SYS_capset, &header, none) < 0))
        return error_errno(err, "cannot give up privileges");
    /* These can fail only where the limit is lower already. */
    setrlimit(RLIMIT_CPU, &(struct rlimit){MAX_CPU_SECONDS, MAX_CPU_SECONDS + 1});
#ifndef __SANITIZE_ADDRESS__
    setrlimit(RLIMIT_DATA, &(struct rlimit){GIB, GIB});
#endif
    return 0;
}

int main(int argc, char **argv)
{
    if (argc != 2) {
        fputs("usage: judge-unzip FOLDER < ZIP\n", stderr);
        return 2;
    }
    setlocale(LC_CTYPE, "C.UTF-8"); /* libarchive gives names in the locale's encoding */
    struct unzip_limits limits = {.entries = MANIFEST_MAX_ENTRIES, .bytes = 4 * GIB};
    struct error err;
    if (confine(&err) == 0 && unzip_extract(STDIN_FILENO, argv[1], limits, &err) == 0)
        return 0;
    fprintf(stderr, "%s\n", err.message);
    return error_is_disk_full(&err) ? 3 : 1;
}
