/* bare INPUT_FOLDER OUTPUT COMMAND...: the yardstick. Spawns the command once for each file in the
 * folder, with that file as stdin and OUTPUT as stdout, and prints the seconds that it all took. */
#include <fcntl.h>
#include <glob.h>
#include <spawn.h>
#include <stdio.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static int run(const char *input, const char *output, char **command)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, 0, input, O_RDONLY, 0);
    posix_spawn_file_actions_addopen(&actions, 1, output, O_WRONLY | O_CREAT | O_TRUNC, 0600);
    pid_t pid;
    int status = -1;
    if (posix_spawn(&pid, command[0], &actions, NULL, command, (char *[]){NULL}) == 0)
        waitpid(pid, &status, 0);
    posix_spawn_file_actions_destroy(&actions);
    return status;
}

int main(int argc, char **argv)
{
    glob_t inputs;
    if (argc < 4 || chdir(argv[1]) < 0 || glob("*", 0, NULL, &inputs) != 0) {
        fputs("usage: bare INPUT_FOLDER OUTPUT COMMAND...\n", stderr);
        return 2;
    }
    double start = now();
    int status = 0;
    for (size_t i = 0; status == 0 && i < inputs.gl_pathc; i++)
        status = run(inputs.gl_pathv[i], argv[2], argv + 3);
    printf("%.9f\n", now() - start);
    globfree(&inputs);
    return status != 0;
}
