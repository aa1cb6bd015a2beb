#include "collect/process/client_records.h"

#include "util/process.h"

#define POLL_PERIOD (20 * MILLISECOND)
#define ABSENCE_MIN SECOND
#define FROZEN_CPU_DIVISOR 50

void stops_note_ongoing(struct client *client) {
    client_note_unseen(client, UNSEEN_STOPPED, (uint64_t)client->stops.stopped_from,
                       (uint64_t)now_ns());
}

/* Where the collector was stopped too, a traced process says so itself. Of any other there is only
 * that it hardly ran meanwhile. */
static bool was_stopped_with_collector(struct client *client, int64_t now) {
    struct stop_watch *watch = &client->stops;
    if (!process_ends_estimated(client_process(client)))
        return false;
    int64_t earlier = watch->cpu_ns;
    watch->cpu_ns = process_cpu_ns(client->pid);
    int64_t absence = now - watch->polled_at;
    return earlier > 0 && watch->cpu_ns > 0 && absence > ABSENCE_MIN &&
           watch->cpu_ns - earlier < absence / FROZEN_CPU_DIVISOR;
}

void stops_poll(struct client *client) {
    struct stop_watch *watch = &client->stops;
    int64_t now = now_ns();
    if (!client_process(client)->used_cuda || now < watch->polled_at + POLL_PERIOD)
        return;
    bool is_stopped = process_is_stopped(client->pid);
    if ((was_stopped_with_collector(client, now) || is_stopped) && !watch->stopped_from)
        watch->stopped_from = watch->polled_at;
    if (!is_stopped) {
        stops_note_ongoing(client);
        watch->stopped_from = 0;
    }
    watch->polled_at = now;
}
