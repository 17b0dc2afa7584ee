/* The routes of judge-web. */
#pragma once

#include "model/config.h"
#include "web/http.h"

struct site;

/* config must outlive the site. */
int site_new(const struct config *config, struct site **ret_site, struct error *err);
void site_free(struct site *site);

/* The context is the site. */
http_handler site_answer;
