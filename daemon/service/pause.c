#include "service/pause.h"

#include <fcntl.h>

#include "base/fd.h"
#include "base/log.h"
#include "base/units.h"
#include "service/report.h"
#include "service/scheduler.h"
#include "service/syncer.h"

#define SPARE_BYTES (128 * KIB)

enum {
    RETRY_MS = 1000,
};

struct pause {
    uv_timer_t timer;
    struct service *service;
    char *reason;
    bool holds;
    int64_t needed_bytes;
};

/* Asks for the space rather than about it, which also answers for quotas and reserved blocks. */
static bool has_room(const char *folder, int64_t bytes)
{
    cleanup_close int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
    if (fd >= 0 && fallocate(fd, 0, 0, bytes) == 0)
        return true;
    struct error err;
    error_errno(&err, "no room");
    return !error_is_disk_full(&err);
}

static void resume(struct pause *pause)
{
    uv_timer_stop(&pause->timer);
    g_clear_pointer(&pause->reason, g_free);
    pause->needed_bytes = 0;
    log_info("resumed");
    report_changed(pause->service->report);
}

static void on_timer(uv_timer_t *timer)
{
    struct pause *pause = timer->data;
    struct service *service = pause->service;
    if (service->stopping)
        return;
    if (!pause->holds) {
        resume(pause);
    } else if (has_room(service->config->state_dir, pause->needed_bytes + SPARE_BYTES) &&
               has_room(service->config->cache_dir, SPARE_BYTES)) {
        /* Either of these brings the pause back if it fails. */
        pause->holds = false;
        scheduler_retry(service->scheduler);
        syncer_flush(service->syncer);
        service_wake(service);
    }
}

struct pause *pause_new(struct service *service)
{
    struct pause *pause = g_new0(struct pause, 1);
    pause->service = service;
    uv_timer_init(service->loop, &pause->timer);
    pause->timer.data = pause;
    return pause;
}

static void on_closed(uv_handle_t *handle)
{
    struct pause *pause = handle->data;
    g_free(pause->reason);
    g_free(pause);
}

void pause_close(struct pause *pause)
{
    uv_close((uv_handle_t *)&pause->timer, on_closed);
}

void pause_begin(struct pause *pause, const struct error *why, int64_t needed_bytes)
{
    pause->holds = true;
    pause->needed_bytes = MAX(pause->needed_bytes, needed_bytes);
    if (pause->reason)
        return;
    pause->reason =
        g_strconcat(error_is_disk_full(why) ? "the disk is full: " : "", why->message, NULL);
    log_error("paused: %s; nothing is lost, and work goes on once that is put right",
              pause->reason);
    uv_timer_start(&pause->timer, on_timer, RETRY_MS, RETRY_MS);
    report_changed(pause->service->report);
}

void pause_note_success(struct pause *pause)
{
    if (pause->reason && !pause->holds)
        resume(pause);
}

bool pause_holds(const struct pause *pause)
{
    return pause->holds;
}

const char *pause_reason(const struct pause *pause)
{
    return pause->reason;
}
