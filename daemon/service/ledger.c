#include "service/ledger.h"

#include "base/log.h"
#include "service/pause.h"
#include "service/report.h"
#include "service/server.h"
#include "store/logs.h"

enum {
    SETTLE_MS = 3000,
};

struct waiter {
    ledger_callback *callback;
    void *context;
    uint64_t change;
};

struct ledger {
    uv_timer_t settle;
    struct service *service;
    struct store_logs *logs;
    /* Changes are numbered from 1. */
    uint64_t last_change, last_record, durable, logged;
    GQueue waiters;

    uv_work_t sync;
    bool syncing;
    uint64_t syncing_through;
    int sync_result;
    struct error sync_error;
};

static void on_settle(uv_timer_t *timer)
{
    struct ledger *ledger = timer->data;
    struct error err;
    if (store_logs_settle(ledger->logs, &err) < 0)
        pause_begin(ledger->service->pause, &err, 0);
}

static void release_waiters(struct ledger *ledger, uint64_t through, bool durable)
{
    for (const struct waiter *first;
         (first = g_queue_peek_head(&ledger->waiters)) && first->change <= through;) {
        g_autofree struct waiter *waiter = g_queue_pop_head(&ledger->waiters);
        waiter->callback(waiter->context, durable);
    }
}

static void on_durable(struct ledger *ledger, uint64_t through)
{
    struct service *service = ledger->service;
    ledger->durable = MAX(ledger->durable, through);
    release_waiters(ledger, ledger->durable, true);
    if (ledger->logged >= ledger->last_record)
        return;

    struct error err;
    if (store_logs_write(ledger->logs, &err) < 0) {
        pause_begin(service->pause, &err, 0);
        return;
    }
    ledger->logged = ledger->last_record;
    if (!uv_is_active((uv_handle_t *)&ledger->settle))
        uv_timer_start(&ledger->settle, on_settle, SETTLE_MS, 0);
    pause_note_success(service->pause);
    server_note_records(service->server);
    report_records(service->report);
}

static void sync_in_thread(uv_work_t *work)
{
    struct ledger *ledger = work->data;
    ledger->sync_result = store_sync(ledger->service->store, &ledger->sync_error);
}

static void on_synced(uv_work_t *work, int status G_GNUC_UNUSED)
{
    struct ledger *ledger = work->data;
    ledger->syncing = false;
    if (ledger->sync_result < 0)
        pause_begin(ledger->service->pause, &ledger->sync_error, 0);
    else
        on_durable(ledger, ledger->syncing_through);
    service_wake(ledger->service);
}

int ledger_new(struct service *service, struct ledger **ret_ledger, struct error *err)
{
    struct store_logs *logs;
    int r = store_logs_open(service->store, service->config->log_dir, &logs, err);
    if (r < 0)
        return r;
    struct ledger *ledger = g_new(struct ledger, 1);
    /* As if a record had just been stored: the last daemon may have died before it logged one. */
    *ledger = (struct ledger){.service = service, .logs = logs, .last_change = 1, .last_record = 1};
    uv_timer_init(service->loop, &ledger->settle);
    ledger->settle.data = ledger->sync.data = ledger;
    *ret_ledger = ledger;
    return 0;
}

static void on_closed(uv_handle_t *handle)
{
    g_free(handle->data);
}

void ledger_close(struct ledger *ledger)
{
    release_waiters(ledger, UINT64_MAX, false);
    store_logs_free(ledger->logs);
    uv_close((uv_handle_t *)&ledger->settle, on_closed);
}

void ledger_await(struct ledger *ledger, ledger_callback *callback, void *context)
{
    struct waiter *waiter = g_new(struct waiter, 1);
    *waiter = (struct waiter){callback, context, ++ledger->last_change};
    g_queue_push_tail(&ledger->waiters, waiter);
    service_wake(ledger->service);
}

void ledger_note_record(struct ledger *ledger)
{
    ledger->last_record = ++ledger->last_change;
    service_wake(ledger->service);
}

void ledger_step(struct ledger *ledger)
{
    /* What is stored during a pause is still synced, but a failed sync waits for the retry. */
    if (ledger->syncing || ledger->durable == ledger->last_change || ledger->sync_result < 0)
        return;
    ledger->syncing = true;
    ledger->syncing_through = ledger->last_change;
    uv_queue_work(ledger->service->loop, &ledger->sync, sync_in_thread, on_synced);
}

void ledger_flush(struct ledger *ledger)
{
    struct error err;
    if (store_sync(ledger->service->store, &err) < 0) {
        pause_begin(ledger->service->pause, &err, 0);
        return;
    }
    if (!ledger->syncing)
        ledger->sync_result = 0;
    on_durable(ledger, ledger->last_change);
}

bool ledger_is_syncing(const struct ledger *ledger)
{
    return ledger->syncing;
}

bool ledger_is_idle(const struct ledger *ledger)
{
    return !ledger->syncing && ledger->durable == ledger->last_change &&
           ledger->logged >= ledger->last_record;
}

int ledger_reopen_logs(struct ledger *ledger, const char *log_dir, struct error *err)
{
    return store_logs_reopen(ledger->logs, log_dir, err);
}
