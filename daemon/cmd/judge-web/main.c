/* judge-web: read-only pages, API and metrics.
 *
 * One process, which needs only to read the state and the problems, and never talks to the daemon.
 * One thread serves every connection, and the main one waits for a signal to stop. */
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/fd.h"
#include "base/install.h"
#include "base/log.h"
#include "format/config_file.h"
#include "web/listener.h"
#include "web/site.h"

enum {
    EXIT_TROUBLE = 2
};

static int serve(const struct config *config, const char *address, struct error *err)
{
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGINT);
    sigaddset(&stop, SIGTERM);
    sigaddset(&stop, SIGHUP);
    sigprocmask(SIG_BLOCK, &stop, NULL);
    signal(SIGPIPE, SIG_IGN);

    struct token token;
    cleanup_close int fd = -1;
    g_autofree char *url = NULL;
    struct site *site = NULL;
    if (token_load(config->web.token_file, &token, err) < 0 ||
        listener_open(address, &fd, &url, err) < 0 || site_new(config, &site, err) < 0)
        return -err->code;

    struct http_server *server = NULL;
    int r = http_start(fd_take(&fd), &token, site_answer, site, &server, err);
    if (r >= 0) {
        log_info("ready on %s%s", url, token.configured ? "" : " (no staff token is set)");
        int signal_number = 0;
        sigwait(&stop, &signal_number);
        http_stop(server);
    }
    site_free(site);
    return r;
}

int main(int argc, char **argv)
{
    g_autofree char *config_path = NULL;
    g_autofree char *address = NULL;
    gboolean version = FALSE;
    const GOptionEntry options[] = {
        {"config", 0, 0, G_OPTION_ARG_FILENAME, &config_path, "The judge's settings", "FILE"},
        {"listen", 0, 0, G_OPTION_ARG_FILENAME, &address,
         "Listen here and not on web.listen (default 127.0.0.1:8080)", "HOST:PORT"},
        {"version", 0, 0, G_OPTION_ARG_NONE, &version, "Print the version", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, "Serves verdicts, standings, problems and metrics.");
    g_option_context_add_main_entries(context, options, NULL);
    g_autoptr(GError) error = NULL;
    if (!g_option_context_parse(context, &argc, &argv, &error) || argc > 1) {
        log_error("%s; see --help", error ? error->message : "no operand is expected");
        return EXIT_TROUBLE;
    }
    if (version) {
        puts("judge-web " JUDGED_VERSION);
        return 0;
    }
    if (!config_path)
        config_path = install_default_config();

    struct error err;
    g_autoptr(Config) config = NULL;
    if (config_load(config_path, &config, &err) < 0 ||
        serve(config, address ? address : config->web.listen, &err) < 0) {
        log_error("%s", err.message);
        return EXIT_TROUBLE;
    }
    return 0;
}
