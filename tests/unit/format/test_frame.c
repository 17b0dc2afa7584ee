#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

#include "format/frame.h"
#include "unit.h"

static void test_frames_are_decoded_however_they_arrive(void **state G_GNUC_UNUSED)
{
    json_auto_t *sent = json_pack("{ss sf}", "type", "result", "cpu_ms", 1.2);
    g_autoptr(GBytes) frame = frame_encode(sent);
    size_t size;
    const guint8 *data = g_bytes_get_data(frame, &size);

    g_autoptr(GByteArray) received = g_byte_array_new();
    struct error err;
    for (size_t i = 0; i < 2 * size; i++) {
        g_byte_array_append(received, data + i % size, 1);
        json_auto_t *message = NULL;
        assert_int_equal(frame_decode(received, &message, &err), 0);
        assert_int_equal(json_equal(message, sent), i % size == size - 1);
    }
    assert_int_equal(received->len, 0);
}

static int receive_before_close(const char *bytes, size_t size)
{
    int fds[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM, 0, fds), 0);
    assert_int_equal(write(fds[0], bytes, size), size);
    close(fds[0]);
    json_auto_t *message = NULL;
    struct error err;
    int r = frame_receive(fds[1], &message, &err);
    close(fds[1]);
    assert_null(message);
    return r;
}

static void test_a_bad_stream_is_told_from_a_closed_one(void **state G_GNUC_UNUSED)
{
    assert_int_equal(receive_before_close("", 0), 0);
    assert_int_equal(receive_before_close("\0\0", 2), -ECONNRESET);
    assert_int_equal(receive_before_close("\0\0\0\2{", 5), -ECONNRESET);
    assert_int_equal(receive_before_close("\0\0\0\0", 4), -EBADMSG);
    assert_int_equal(receive_before_close("\0\0\0\2[]", 6), -EBADMSG);
    assert_int_equal(receive_before_close("\xff\xff\xff\xff", 4), -EMSGSIZE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_frames_are_decoded_however_they_arrive),
        cmocka_unit_test(test_a_bad_stream_is_told_from_a_closed_one),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
