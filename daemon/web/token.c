#include "web/token.h"

#include <errno.h>
#include <fcntl.h>
#include <nettle/memops.h>
#include <string.h>
#include <sys/stat.h>

#include "base/file.h"
#include "base/log.h"

enum {
    /* Guesses are not throttled, so the length must make them hopeless. */
    TOKEN_MIN_LENGTH = 16,
    TOKEN_FILE_MAX_BYTES = 1024,
};

#define UTF8_BOM "\xef\xbb\xbf"

static bool is_one_word(const char *text)
{
    while (g_ascii_isgraph(*text))
        text++;
    return *text == '\0';
}

int token_load(const char *path, struct token *ret_token, struct error *err)
{
    if (!path) {
        *ret_token = (struct token){0};
        return 0;
    }

    g_autofree char *text = NULL;
    size_t size = 0;
    if (file_read(AT_FDCWD, path, TOKEN_FILE_MAX_BYTES, &text, &size, err) < 0)
        return error_wrap(err, "web.token_file");
    bool has_nul = strlen(text) != size;
    char *word = g_strstrip(text + (g_str_has_prefix(text, UTF8_BOM) ? strlen(UTF8_BOM) : 0));
    if (has_nul || !is_one_word(word))
        return error_set(err, EINVAL,
                         "%s: the staff token must be one word of ASCII letters, digits and "
                         "punctuation, saved as plain ASCII or UTF-8",
                         path);
    if (strlen(word) < TOKEN_MIN_LENGTH)
        return error_set(err, EINVAL,
                         "%s: the staff token has %zu characters and needs at least %d; make one "
                         "with: head -c 24 /dev/urandom | base64",
                         path, strlen(word), TOKEN_MIN_LENGTH);

    struct stat st;
    if (stat(path, &st) == 0 && (st.st_mode & S_IROTH))
        log_warning("every user may read the staff token; run: chmod o-r %s", path);

    *ret_token = (struct token){.configured = true, .digest = digest_of(word, strlen(word))};
    return 0;
}

bool token_matches(const struct token *token, const char *candidate)
{
    struct digest digest = digest_of(candidate, strlen(candidate));
    return token->configured && memeql_sec(digest.hex, token->digest.hex, sizeof digest.hex);
}
