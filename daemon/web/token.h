/* The staff token. Only its digest is kept. */
#pragma once

#include "base/digest.h"

struct token {
    bool configured;
    struct digest digest;
};

/* A NULL path gives a token that nothing matches. */
int token_load(const char *path, struct token *ret_token, struct error *err);
/* Takes a time that says nothing about the token. */
bool token_matches(const struct token *token, const char *candidate);
