#include "web/http.h"

#include <errno.h>
#include <microhttpd.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include "base/units.h"

enum {
    MAX_TARGET_BYTES = 2048,
    /* Holds a request's head and the answer's, so it also limits the size of requests. */
    CONNECTION_MEMORY_BYTES = 32 * 1024,
    MAX_CONNECTIONS = 2000,
    /* Connections past the limit are accepted, up to this many, only to be told so. */
    REFUSED_CONNECTIONS = 64,
    SPARE_DESCRIPTORS = 64,
    IDLE_SECONDS = 10,
};

static const char *const FIXED_HEADERS[][2] = {
    {"Content-Security-Policy",
     "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
     "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
     "require-trusted-types-for 'script'; trusted-types statement"},
    {"X-Content-Type-Options", "nosniff"},
    {"Referrer-Policy", "no-referrer"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Vary", "Authorization"},
};

struct http_server {
    struct MHD_Daemon *daemon;
    const struct token *token;
    http_handler *handler;
    void *context;
    unsigned connections, max_connections;
    GQueue awaited; /* of struct peer: those that owe a request, the earliest deadline first */
};

/* One connection. The library's idle timer starts again with each byte, so on its own it would let
 * a slow sender stay for ever. */
struct peer {
    int fd;
    bool admitted;       /* it was within the limit */
    int64_t deadline_us; /* for the whole head of its next request; 0 while one is answered */
    GList link;
};

/* One request, from its first line until it is answered or abandoned. */
struct exchange {
    bool head_seen;
    char target[];
};

static const char *header(struct MHD_Connection *connection, const char *name)
{
    return MHD_lookup_connection_value(connection, MHD_HEADER_KIND, name);
}

static struct peer *peer_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void clear_deadline(struct http_server *server, struct peer *peer)
{
    if (peer->deadline_us)
        g_queue_unlink(&server->awaited, &peer->link);
    peer->deadline_us = 0;
}

static void set_deadline(struct http_server *server, struct peer *peer)
{
    clear_deadline(server, peer);
    peer->deadline_us = g_get_monotonic_time() + IDLE_SECONDS * SECOND_US;
    g_queue_push_tail_link(&server->awaited, &peer->link);
}

static void release_body(void *body)
{
    g_bytes_unref(body);
}

static void add_header(struct MHD_Response *response, const char *name, const char *value)
{
    if (value)
        MHD_add_response_header(response, name, value);
}

static void add_headers(struct MHD_Response *response, const struct reply *reply, bool staff)
{
    for (size_t i = 0; i < G_N_ELEMENTS(FIXED_HEADERS); i++)
        add_header(response, FIXED_HEADERS[i][0], FIXED_HEADERS[i][1]);
    add_header(response, "Content-Type", reply->content_type);
    add_header(response, "Cache-Control", staff ? "no-store" : "no-cache");
    add_header(response, "ETag", reply->etag);
    add_header(response, "Link", reply->link);
    add_header(response, "Content-Disposition", reply->download ? "attachment" : NULL);
    if (reply->status == HTTP_UNAUTHORIZED)
        add_header(response, "WWW-Authenticate", "Bearer");
    if (reply->status == HTTP_METHOD_NOT_ALLOWED)
        add_header(response, "Allow", "GET, HEAD");
}

/* Takes over reply. */
static enum MHD_Result send_reply(struct MHD_Connection *connection, struct reply *reply)
{
    /* A search, since a proxy that compresses turns the tag into W/"...". */
    const char *known = header(connection, "If-None-Match");
    bool unchanged = reply->status == HTTP_OK && known && strstr(known, reply->etag);

    size_t size = 0;
    const void *data = g_bytes_get_data(reply->body, &size);
    struct MHD_Response *response = MHD_create_response_from_buffer_with_free_callback_cls(
        size, (void *)data, release_body, g_bytes_ref(reply->body));
    enum MHD_Result result = MHD_NO;
    if (response) {
        add_headers(response, reply, header(connection, "Authorization") != NULL);
        result =
            MHD_queue_response(connection, unchanged ? HTTP_NOT_MODIFIED : reply->status, response);
        MHD_destroy_response(response);
    } else {
        g_bytes_unref(reply->body);
    }
    reply_unref(reply);
    return result;
}

static bool has_body(struct MHD_Connection *connection)
{
    const char *length = header(connection, "Content-Length");
    return header(connection, "Transfer-Encoding") || (length && strcmp(length, "0") != 0);
}

/* The answer to a request that is not worth reading to its end, or NULL. */
static struct reply *refuse(struct MHD_Connection *connection, const char *method,
                            const char *target)
{
    if (!peer_of(connection)->admitted)
        return reply_error(HTTP_SERVICE_UNAVAILABLE, "too many connections; try again shortly");
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return reply_error(HTTP_METHOD_NOT_ALLOWED, "judge-web is read-only: use GET");
    if (has_body(connection))
        return reply_error(HTTP_CONTENT_TOO_LARGE, "a request may have no body");
    if (strlen(target) > MAX_TARGET_BYTES)
        return reply_error(HTTP_URI_TOO_LONG, "the address is longer than %d bytes",
                           MAX_TARGET_BYTES);
    return NULL;
}

struct query {
    GHashTable *values;
    const char *repeated_name;
};

static enum MHD_Result add_parameter(void *data, enum MHD_ValueKind kind, const char *name,
                                     const char *value)
{
    (void)kind;
    struct query *query = data;
    if (*name && !g_hash_table_insert(query->values, (char *)name, (char *)(value ? value : "")))
        query->repeated_name = name;
    return MHD_YES;
}

static struct reply *answer(const struct http_server *server, struct MHD_Connection *connection,
                            const char *path, const char *target)
{
    /* This fails on %00, which would otherwise cut a name short. */
    g_autofree char *decoded = g_uri_unescape_string(target, NULL);
    if (!decoded || !g_utf8_validate(decoded, -1, NULL))
        return reply_error(HTTP_BAD_REQUEST, "the address is not percent-encoded UTF-8");

    /* Other schemes are a proxy's business, such as a password for the whole site. */
    static const char scheme[] = "Bearer ";
    const char *credentials = header(connection, "Authorization");
    bool staff = credentials && g_ascii_strncasecmp(credentials, scheme, strlen(scheme)) == 0;
    if (staff && !token_matches(server->token, credentials + strlen(scheme)))
        return reply_error(HTTP_UNAUTHORIZED, "%s",
                           server->token->configured
                               ? "that is not the staff token"
                               : "no staff token is set: see web.token_file in config.yaml");

    g_autoptr(GHashTable) values = g_hash_table_new(g_str_hash, g_str_equal);
    struct query query = {.values = values};
    MHD_get_connection_values(connection, MHD_GET_ARGUMENT_KIND, add_parameter, &query);
    if (query.repeated_name)
        return reply_error(HTTP_BAD_REQUEST, "the parameter \"%s\" is given twice",
                           query.repeated_name);
    struct request request = {
        .target = target,
        .path = path,
        .query = values,
        .staff = staff,
        .repeated = header(connection, "If-None-Match") != NULL,
    };
    return server->handler(server->context, &request);
}

/* Called at the end of the head and again at the end of the request. An answer to the first call
 * closes the connection; one to the second keeps it. */
static enum MHD_Result on_request(void *server, struct MHD_Connection *connection, const char *path,
                                  const char *method, const char *version, const char *upload,
                                  size_t *upload_size, void **state)
{
    (void)version, (void)upload, (void)upload_size;
    struct exchange *exchange = *state;
    if (exchange->head_seen)
        return send_reply(connection, answer(server, connection, path, exchange->target));

    exchange->head_seen = true;
    clear_deadline(server, peer_of(connection));
    struct reply *refusal = refuse(connection, method, exchange->target);
    return refusal ? send_reply(connection, refusal) : MHD_YES;
}

static void *on_first_line(void *server, const char *target, struct MHD_Connection *connection)
{
    (void)server, (void)connection;
    size_t length = target ? strlen(target) : 0;
    struct exchange *exchange = g_malloc0(sizeof *exchange + length + 1);
    if (target)
        memcpy(exchange->target, target, length + 1);
    return exchange;
}

static void on_request_ended(void *server, struct MHD_Connection *connection, void **state,
                             enum MHD_RequestTerminationCode reason)
{
    g_clear_pointer(state, g_free);
    if (reason == MHD_REQUEST_TERMINATED_COMPLETED_OK)
        set_deadline(server, peer_of(connection));
}

static void on_connection(void *data, struct MHD_Connection *connection, void **context,
                          enum MHD_ConnectionNotificationCode event)
{
    struct http_server *server = data;
    struct peer *peer = *context;
    if (event == MHD_CONNECTION_NOTIFY_CLOSED) {
        clear_deadline(server, peer);
        server->connections -= peer->admitted;
        g_free(peer);
        return;
    }
    *context = peer = g_new0(struct peer, 1);
    peer->fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    peer->link.data = peer;
    peer->admitted = server->connections < server->max_connections;
    server->connections += peer->admitted;
    set_deadline(server, peer);
}

/* Raises the limit on descriptors as far as is needed and allowed. */
static unsigned affordable_connections(void)
{
    const rlim_t overhead = REFUSED_CONNECTIONS + SPARE_DESCRIPTORS;
    struct rlimit limit = {0};
    getrlimit(RLIMIT_NOFILE, &limit);
    limit.rlim_cur = MIN(limit.rlim_max, MAX_CONNECTIONS + overhead);
    setrlimit(RLIMIT_NOFILE, &limit);
    return limit.rlim_cur > overhead ? (unsigned)(limit.rlim_cur - overhead) : 1;
}

int http_start(int listen_fd, const struct token *token, http_handler *handler, void *context,
               struct http_server **ret_server, struct error *err)
{
    g_autofree struct http_server *server = g_new0(struct http_server, 1);
    server->token = token;
    server->handler = handler;
    server->context = context;
    server->max_connections = affordable_connections();
    // clang-format off
    server->daemon = MHD_start_daemon(
        MHD_USE_EPOLL, 0, NULL, NULL, on_request, server,
        MHD_OPTION_LISTEN_SOCKET, listen_fd,
        MHD_OPTION_CONNECTION_LIMIT, server->max_connections + REFUSED_CONNECTIONS,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)CONNECTION_MEMORY_BYTES,
        MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)IDLE_SECONDS,
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, server,
        MHD_OPTION_URI_LOG_CALLBACK, on_first_line, server,
        MHD_OPTION_NOTIFY_COMPLETED, on_request_ended, server,
        MHD_OPTION_END);
    // clang-format on
    if (!server->daemon)
        return error_set(err, EIO, "cannot start the HTTP server");
    *ret_server = g_steal_pointer(&server);
    return 0;
}

/* Hangs up on those whose time is over. Returns the milliseconds until more is due, or -1. */
static int keep_time(struct http_server *server)
{
    int64_t now_us = g_get_monotonic_time();
    struct peer *next = NULL;
    while ((next = g_queue_peek_head(&server->awaited)) && next->deadline_us <= now_us) {
        shutdown(next->fd, SHUT_RDWR);
        clear_deadline(server, next);
    }

    int wait_ms = next ? (int)((next->deadline_us - now_us) / MILLISECOND_US) + 1 : -1;
    MHD_UNSIGNED_LONG_LONG library_ms = 0;
    if (MHD_get_timeout(server->daemon, &library_ms) == MHD_YES &&
        (!next || (int)library_ms < wait_ms))
        wait_ms = (int)library_ms;
    return wait_ms;
}

int http_serve(struct http_server *server, int wake_fd, struct error *err)
{
    struct pollfd watched[] = {
        {wake_fd, .events = POLLIN},
        {MHD_get_daemon_info(server->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd, .events = POLLIN},
    };
    while (!watched[0].revents) {
        /* Twice, since only the run after a connection closes listens for new ones again. */
        unsigned before = server->connections;
        if (MHD_run(server->daemon) != MHD_YES ||
            (server->connections < before && MHD_run(server->daemon) != MHD_YES))
            return error_set(err, EIO, "the HTTP server failed");
        if (poll(watched, G_N_ELEMENTS(watched), keep_time(server)) < 0 && errno != EINTR)
            return error_errno(err, "cannot wait for requests");
    }
    return 0;
}

void http_stop(struct http_server *server)
{
    MHD_stop_daemon(server->daemon);
    g_free(server);
}
