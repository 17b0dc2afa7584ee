/* Reads languages: the shipped ones, then the config's `languages:` on top of them. */
#pragma once

#include "base/error.h"
#include "model/language.h"

struct document;
struct yaml_node_s;

/* node is the value of `languages:` in document, or NULL (and then document may be too). */
int language_file_load(struct document *document, const struct yaml_node_s *node,
                       struct language_set **ret_set, struct error *err);
