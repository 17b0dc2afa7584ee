/* Who the box and its programs are. Programs always run as nobody: that is the host's nobody when
 * root started the box, and otherwise the starting user under another number. */
#pragma once

#include <sys/types.h>

#include "sandbox/box.h"

#define IDENTITY_NOBODY 65534

/* Called by the launcher, from outside the box's user namespace. */
int identity_map(pid_t box, bool host_root, struct box_error *err);

/* Makes the calling thread alone nobody, with a root folder of its own. It keeps one capability,
 * which execve drops: it lets the thread inspect programs, and stops them doing the reverse. */
int identity_confine_thread(bool host_root, struct box_error *err);
