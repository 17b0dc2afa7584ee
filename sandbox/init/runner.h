/* The thread that runs programs, one at a time. */
#pragma once

/* Tells the client that the box is ready, and returns its exit status once the client has gone.
 * listener_fd is the filter's; own_threads is as for child_start. */
int runner_serve(int listener_fd, int own_threads);
