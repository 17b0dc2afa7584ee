#include "format/node.h"

#include "base/units.h"
#include "folder.h"

static struct node *parse(const char *text)
{
    struct node *root = NULL;
    struct error err;
    if (node_parse(text, strlen(text), "f", &root, &err) < 0)
        fail_msg("%s", err.message);
    return root;
}

static void assert_unreadable(const char *text, size_t size, const char *message)
{
    struct node *root = NULL;
    struct error err;
    assert_true(node_parse(text, size, "f", &root, &err) < 0);
    assert_null(root);
    assert_contains(err.message, message);
}

static void refuses_what_libyaml_lets_through(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"a: 1\nb: {c: 1,\n  c: 2}", "f:3:3: b.c: duplicate key, first given on line 2"},
        {"a: &x [1, *x]", "f:1:11: a[2]: the alias *x names no value that ends before it"},
        {"a: \"x\\0y\"", "f:1:4: found a NUL"},
        {"a: 1\n---\nb: 2", "f:3:1: found a second YAML document"},
        {"a: !include b", "f:1:4: a: tags are not supported"},
        {"[a]: 1", "f:1:1: expected a plain key"},
        {"a:\n\tb: 1", "f:2:1: found a tab; indent with spaces"},
        {"a: 1\nb: caf\xe9 x", "f:2:8: invalid trailing UTF-8 octet; expected plain text in UTF-8"},
        {"a:\xc2\xa0x\nb: 1", "f:1:3: found a no-break space"},
        {"```yaml\na: 1", "f:1:1: found a Markdown fence"},
        {"title: Part 1: sums", "put quotes around a value"},
        {"a: [1, 2\nb: 3", "flow sequence from line 1"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        assert_unreadable(cases[i][0], strlen(cases[i][0]), cases[i][1]);
    assert_unreadable("a: 1\nb\0", 7, "f:2:2: control characters are not allowed");
}

static void bounds_depth_size_and_aliases(void **state G_GNUC_UNUSED)
{
    g_autofree char *deep = g_strnfill(NODE_MAX_FILE_BYTES + 1, '[');
    assert_unreadable(deep, NODE_MAX_FILE_BYTES, "f:1:34: nested more than 32 deep");
    assert_unreadable(deep, NODE_MAX_FILE_BYTES + 1, "larger than the limit of 16 MiB");

    g_autoptr(GString) bomb = g_string_new("a0: &a0 x\n");
    g_autoptr(GString) chain = g_string_new("a0: &a0 x\n");
    for (int i = 0; i < 40; i++) {
        g_string_append_printf(bomb, "a%d: &a%d [*a%d, *a%d]\n", i + 1, i + 1, i, i);
        g_string_append_printf(chain, "a%d: &a%d [*a%d]\n", i + 1, i + 1, i);
    }
    assert_unreadable(bomb->str, bomb->len, "more than 500000 values");
    assert_unreadable(chain->str, chain->len, "nested more than 32 deep");

    g_autofree char *text = g_strnfill(MIB, 'x');
    g_string_printf(bomb, "- &a %s\n", text);
    for (int i = 0; i < 100; i++)
        g_string_append(bomb, "- *a\n");
    assert_unreadable(bomb->str, bomb->len, "aliases expand to over 64 MiB");
}

static void reads_files_as_people_save_them(void **state G_GNUC_UNUSED)
{
    static const char *const texts[] = {
        "time: 2s\ntext: |\n  a\n  b\n",
        "\xef\xbb\xbftime: 2s\r\ntext: |\r\n  a\r\n  b\r\n",
        "---\nTIME : ' 2 S '  # why\n\nText: |\n  a\n  b\n---\n",
        "<<: [{time: 2000ms, text: no}, {time: 1s}]\ntext: \"a\\nb\\n\"",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++) {
        g_autoptr(Node) root = parse(texts[i]);
        struct error err;
        int64_t us = 0;
        assert_int_equal(node_check_keys(root, NODE_WORDS("time", "text"), &err), 0);
        assert_int_equal(node_as_duration(node_get(root, "time"), 1, INT64_MAX, &us, &err), 0);
        assert_int_equal(us, 2 * SECOND_US);
        assert_string_equal(node_get(root, "text")->text, "a\nb\n");
    }
}

static void explains_unknown_keys(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"time: 1\nmemroy: 2", "f:2:1: memroy: unknown key; did you mean memory?"},
        {"colour: 1", "f:1:1: colour: unknown key; expected one of time, memory"},
        {"time: 1\nTime: 2", "f:2:1: Time: duplicate key, first given on line 1"},
        {"{time:2s}", "f:1:2: time:2s: unknown key; put a blank after the colon"},
        {"\"\\e[2J\": 1", "f:1:1: \\x1b[2J: unknown key; expected one of time, memory"},
        {"- time", "f:1:1: expected a map of `key: value`, found a list"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Node) root = parse(cases[i][0]);
        struct error err;
        assert_true(node_check_keys(root, NODE_WORDS("time", "memory"), &err) < 0);
        assert_string_equal(err.message, cases[i][1]);
    }
}

static void reads_numbers_whole_and_in_decimal(void **state G_GNUC_UNUSED)
{
    g_autoptr(Node) root = parse("[010, 1.5, 2s, 0x10, nan, 1e999, '1,5', '', [1], 101]");
    struct error err;
    int64_t integer = 0;
    double number = 0;
    assert_int_equal(node_as_integer(node_at(root, 0), 0, 100, &integer, &err), 0);
    assert_int_equal(node_as_number(node_at(root, 1), 0, 100, &number, &err), 0);
    for (size_t i = 1; i < node_count(root); i++) {
        assert_true(node_as_integer(node_at(root, i), 0, 100, &integer, &err) < 0);
        assert_true(i == 1 || node_as_number(node_at(root, i), 0, 100, &number, &err) < 0);
    }
    assert_int_equal(integer, 10);
    assert_true(number == 1.5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(refuses_what_libyaml_lets_through),
        cmocka_unit_test(bounds_depth_size_and_aliases),
        cmocka_unit_test(reads_files_as_people_save_them),
        cmocka_unit_test(explains_unknown_keys),
        cmocka_unit_test(reads_numbers_whole_and_in_decimal),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
