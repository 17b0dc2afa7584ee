/* The HTTP server: limits, authentication and the headers of every answer. Knows no routes. */
#pragma once

#include "base/error.h"
#include "web/reply.h"
#include "web/request.h"
#include "web/token.h"

/* Answers a GET or HEAD. */
typedef struct reply *http_handler(void *context, const struct request *request);

struct http_server;

/* Takes over listen_fd. Borrows token, which may change between calls of http_serve. */
int http_start(int listen_fd, const struct token *token, http_handler *handler, void *context,
               struct http_server **ret_server, struct error *err);
/* Serves until wake_fd is readable. */
int http_serve(struct http_server *server, int wake_fd, struct error *err);
void http_stop(struct http_server *server);
