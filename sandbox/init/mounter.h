/* The thread that serves requests to change what programs see. */
#pragma once

#include "root.h"

/* Returns the box's exit status once the client has gone. */
int mounter_serve(const struct root *root);
