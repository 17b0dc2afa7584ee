#include "unit.h"

#include <string.h>

#include "toolchain/source_text.h"

static void assert_text(GBytes *bytes, const char *expected)
{
    size_t size;
    const char *data = g_bytes_get_data(bytes, &size);
    g_autofree char *text = g_strndup(data ?: "", size);
    g_bytes_unref(bytes);
    assert_string_equal(text, expected);
}

static GBytes *cut(const char *text)
{
    g_autoptr(GBytes) bytes = g_bytes_new_static(text, strlen(text));
    return source_text_cut(bytes);
}

static void cleaning_keeps_every_line(void **state)
{
    (void)state;
    static const char saved[] = "\xef\xbb\xbf"
                                "a\r\nb\r// \xb0\n\r";
    g_autoptr(GBytes) bytes = g_bytes_new_static(saved, strlen(saved));
    assert_text(source_text_clean(bytes, false), "a\nb\n// \xb0\n\n");
    assert_text(source_text_clean(bytes, true), "a\nb\n// \xef\xbf\xbd\n\n");
}

static void cutting_keeps_line_numbers(void **state)
{
    (void)state;
    assert_text(cut("a\n// BEGIN CUT HERE\nx\n// END CUT HERE\nb\n"), "a\n\n\n\nb\n");
    assert_text(cut("a\n\t//CUT begin  \nx\xb0\n  // cut END\t\nb"), "a\n\n\n\nb");
    assert_text(cut("a\n# CUT begin -----\nx\n"), "a\n");
    assert_text(cut("}; // BEGIN CUT HERE\n// BEGIN CUT HERE\nx\n// END CUT HERE\nb"),
                "};\n\n\n\nb");
    assert_text(cut("a\n// END CUT HERE\nb"), "a\n\nb");
}

static void a_mention_is_no_marker(void **state)
{
    (void)state;
    assert_null(cut(""));
    assert_null(cut("puts(\"// BEGIN CUT HERE\");\n"));
    assert_null(cut("// cut begin of the string\n// cut beginning\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cleaning_keeps_every_line),
        cmocka_unit_test(cutting_keeps_line_numbers),
        cmocka_unit_test(a_mention_is_no_marker),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
