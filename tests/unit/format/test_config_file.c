#include "format/config_file.h"

#include "base/units.h"
#include "folder.h"
#include "model/language.h"

#define FOLDERS "queue_dir: q\nproblems_dir: s/p\nstate_dir: s\nlog_dir: ../l\n"

static struct config *parse(const char *text)
{
    struct config *config = NULL;
    struct error err;
    if (config_parse(text, strlen(text), "/etc/j/config.yaml", &config, &err) < 0)
        fail_msg("%s", err.message);
    return config;
}

static void four_folders_are_enough(void **state G_GNUC_UNUSED)
{
    g_autoptr(Config) config = parse(FOLDERS);
    assert_string_equal(config->queue_dir, "/etc/j/q");
    assert_string_equal(config->log_dir, "/etc/l");
    assert_string_equal(config->cache_dir, "/etc/j/s/cache");
    assert_string_equal(config->socket, "/etc/j/s/control.sock");
    assert_string_equal(config->web.listen, "127.0.0.1:8080");
    assert_string_equal(config->text, FOLDERS);
    assert_true(config->workers >= 1 && config->time_margin == 0.05);
    assert_int_equal(config->max_file_bytes, 64 * MIB);
    assert_non_null(language_find(config->languages, "java"));
    assert_null(config->broker);
}

static void reads_every_setting(void **state G_GNUC_UNUSED)
{
    g_autoptr(Config) config =
        parse(FOLDERS "workers: 0\ncache_dir: /c\nsocket: /run/s\nstaff_group: a\nsubmit_group: b\n"
                      "max_file_size: 1 mb\nkeep_files: 2w\ntime_margin: 2.5 %\ncache_size: 1GiB\n"
                      "web: {listen: '[::1]:80', token_file: t}\n"
                      "broker: {url: ['NATS://A:1', 'tls://b'], user: u, password_file: pw,\n"
                      "  tls: {ca: ca, cert: c, key: k}, lease: 1s, replicas: 3, prefix: x-1,\n"
                      "  worker_name: a.b}\n");
    assert_int_equal(config->workers, 0);
    assert_string_equal(config->cache_dir, "/c");
    assert_string_equal(config->socket, "/run/s");
    assert_string_equal(config->staff_group, "a");
    assert_string_equal(config->submit_group, "b");
    assert_int_equal(config->max_file_bytes, MIB);
    assert_int_equal(config->keep_files_us, 14 * 86400 * SECOND_US);
    assert_true(config->time_margin == 0.025);
    assert_int_equal(config->cache_bytes, GIB);
    assert_string_equal(config->web.token_file, "/etc/j/t");

    const struct broker_config *broker = config->broker;
    assert_words(broker->urls, "nats://A:1 tls://b");
    assert_string_equal(broker->password_file, "/etc/j/pw");
    assert_string_equal(broker->tls_key, "/etc/j/k");
    assert_true(broker->tls && broker->lease_us == SECOND_US && broker->replicas == 3);
    assert_string_equal(broker->prefix, "x-1");
    assert_string_equal(broker->worker_name, "a.b");
}

static void names_the_place_and_the_cause(void **state G_GNUC_UNUSED)
{
    static const char *const cases[][2] = {
        {"workers: two",
         "c.yaml:5:10: workers: expected a whole number from 0 to 1024, found \"two"},
        {"workers: 0", "c.yaml:5:10: workers: expected at least 1"},
        {"worker: 2", "c.yaml:5:1: worker: unknown key; did you mean workers?"},
        {"log_dir: x", "c.yaml:5:1: log_dir: duplicate key, first given on line 4"},
        {"max_file_size: 64", "expected a size such as 256MiB or 1GiB, found \"64\""},
        {"keep_files: 3m", "keep_files: \"3m\" could mean minutes or months"},
        {"time_margin: 0.05", "expected a percentage"},
        {"cache_dir: ~/cache", "~ and $NAME are not expanded"},
        {"cache_dir: q/cache", "cache_dir: expected a folder outside queue_dir"},
        {"cache_dir: s", "cache_dir: expected a folder of its own"},
        {"web: {listen: 8080}", "web.listen: expected HOST:PORT"},
        {"broker: {lease: 1s}", "broker: expected a value for the key url"},
        {"broker: {url: 'http://a'}", "broker.url: expected an address such as"},
        {"broker: {url: 'nats://u:secret@a'}", "broker.url: keep secrets out of the address"},
        {"broker: {url: 'nats://a', tls: {cert: c}}", "expected both cert and key, or neither"},
        {"broker: {url: 'nats://a', prefix: a.b}", "broker.prefix: expected up to 32 letters"},
        {"broker: {url: 'nats://a', token_file: t, credentials: c}", "expected only one of"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autofree char *text = g_strconcat(FOLDERS, cases[i][0], NULL);
        folder_put("c.yaml", text);
        struct config *config = NULL;
        struct error err;
        assert_true(config_load("c.yaml", &config, &err) < 0);
        assert_contains(err.message, cases[i][1]);
        assert_null(strstr(err.message, "secret@"));
    }
}

static void a_worker_needs_other_keys_than_a_daemon(void **state G_GNUC_UNUSED)
{
    folder_put("worker.yaml", "state_dir: s\nbroker: {url: 'nats://a'}");
    folder_put("daemon.yaml", FOLDERS);
    g_autoptr(Config) config = NULL;
    struct error err;
    assert_true(config_load("worker.yaml", &config, &err) < 0);
    assert_contains(err.message, "expected a value for the key queue_dir");
    assert_true(config_load_for_worker("daemon.yaml", &config, &err) < 0);
    assert_contains(err.message, "expected a value for the key broker");
    assert_int_equal(config_load_for_worker("worker.yaml", &config, &err), 0);
    assert_int_equal(config->broker->lease_us, 10 * SECOND_US);
    assert_int_equal(access("s", F_OK), -1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(four_folders_are_enough),
        cmocka_unit_test(reads_every_setting),
        folder_test(names_the_place_and_the_cause),
        folder_test(a_worker_needs_other_keys_than_a_daemon),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
