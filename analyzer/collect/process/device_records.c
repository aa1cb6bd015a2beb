#include "collect/process/client_records.h"

#include "collect/process/client_budget.h"
#include "collect/process/client_gpus.h"
#include "collect/process/ring_reader.h"

/* Stream numbers are unique only within a context. */
static uint32_t find_or_add_stream(struct client *client, const struct record_work *record) {
    uint64_t key = hash_words(record->device, pair_key(record->context, record->stream));
    uint32_t stream = map_get(&client->streams, key);
    if (!stream) {
        uint32_t device = client_gpus_device(client, record->device);
        stream = WRITER_ADD(&client->job->writer, ENTRY_STREAM, streams,
                            (struct stream){device, client->process, record->stream});
        map_put(&client->streams, key, stream);
    }
    return stream;
}

/* With no CUPTI, the analysis makes up a stream's work from the calls and NVML's readings. */
static void prepare_estimate(struct client *client, const struct record_device *record) {
    client_update(client);
    if (process_ends_estimated(client_process(client)) && !client->streams.count)
        find_or_add_stream(client, &(struct record_work){.device = record->id});
}

static void add_work(struct client *client, const struct record_work *record) {
    if (!is_plausible_span(record->start, record->end) || record->kind < WORK_KERNEL ||
        record->kind > WORK_DOWNLOAD)
        return;
    client->first_work = client->first_work ? client->first_work : (int64_t)record->start;
    client->work_ns += (double)(record->end - record->start);
    client->last_work = MAX(client->last_work, (int64_t)record->start);
    struct event event = {
        .type = EVENT_WORK,
        .work = {.start = (int64_t)record->start,
                 .end = (int64_t)record->end,
                 .size = record->size & INT64_MAX,
                 .stream = find_or_add_stream(client, record),
                 .name = map_get(&client->names, record->name),
                 .correlation = record->correlation,
                 .runtime_correlation = record->runtime_correlation == record->correlation
                                            ? 0
                                            : record->runtime_correlation,
                 .kind = record->kind,
                 .flags = record->flags},
    };
    work_set_shape(&event.work, record->block_threads, record->registers, record->shared_bytes);
    delay_meter_add_work(&client->budget.meter, &event.work);
    writer_event(&client->job->writer, &event);
}

static uint32_t tid_of(const struct client *client, uint32_t id) {
    for (size_t slot = 0; client->shared->cupti_lacks_tids && slot < client->slots.count; slot++) {
        const struct thread *thread =
            &client->job->writer.catalog.threads.items[client->slots.items[slot].last_thread];
        if ((uint32_t)client->shared->slots[slot].pthread == id && thread->tid)
            return thread->tid;
    }
    return id;
}

static void add_api_call(struct client *client, const struct record_api *record) {
    if (!is_plausible_span(record->start, record->end) || !call_is_cuda(record->kind))
        return;
    struct event event = {
        .type = EVENT_CALL,
        .call = {.start = (int64_t)record->start,
                 .end = (int64_t)record->end,
                 .thread = client_thread(client, tid_of(client, record->tid)),
                 .name = map_get(&client->names, record->name),
                 .correlation = record->correlation,
                 .kind = record->kind,
                 .flags = record->flags},
    };
    client_budget_add_api_call(client, &event.call);
    writer_event(&client->job->writer, &event);
}

static void add_name(struct client *client, uint64_t key, const char *text) {
    uint32_t name = writer_string(&client->job->writer, text);
    if (name && key)
        map_put(&client->names, key, name);
}

static void handle_record(void *context, const struct record_header *record, size_t bytes) {
    struct client *client = context;
    const struct record_freeze *freeze = (const struct record_freeze *)record;
    uint64_t time = ((const struct record_watermark *)record)->time;
    switch (record->type) {
    case RECORD_NAME:
        add_name(client, ((const struct record_text *)record)->key, record_text_of(record, bytes));
        break;
    case RECORD_DEVICE:
        client_gpus_describe(client, (const struct record_device *)record);
        prepare_estimate(client, (const struct record_device *)record);
        break;
    case RECORD_MODULE:
        client->driver_path = writer_string(&client->job->writer, record_text_of(record, bytes));
        break;
    case RECORD_API:
        add_api_call(client, (const struct record_api *)record);
        break;
    case RECORD_WORK:
        add_work(client, (const struct record_work *)record);
        break;
    case RECORD_WATERMARK:
        if (is_plausible_span(time, time))
            client->watermark = MAX(client->watermark, (int64_t)time);
        client_budget_settle(client, now_ns());
        break;
    case RECORD_FREEZE:
        client_note_unseen(client, UNSEEN_STOPPED, freeze->start, freeze->end);
        break;
    default:
        break;
    }
}

/* Before CUPTI was given up, only windows hide the device. */
static void add_unseen(struct client *client, uint64_t start, uint64_t end) {
    uint64_t gave_way_at = client->shared->gave_way_at;
    if (client->budget.has_windows && (!gave_way_at || start < gave_way_at))
        client_note_unseen(client, UNSEEN_BETWEEN_WINDOWS, start,
                           gave_way_at ? MIN(end, gave_way_at) : end);
    if (start && gave_way_at)
        client_note_unseen(client, UNSEEN_OTHER_PROFILER, MAX(start, gave_way_at), end);
}

/* A collector that was held up may have missed whole windows, and then gives them up. */
static void follow_windows(struct client *client) {
    const struct shared_header *shared = client->shared;
    int64_t now = now_ns();
    uint64_t switches = shared->window_switches;
    uint64_t missed = switches - client->switches_seen;
    if (missed && !client->unseen_from)
        client->unseen_from = missed <= 2
                                  ? (int64_t)shared->switched_off_at
                                  : MAX(client->switches_checked_at, client_process(client)->start);
    if (missed && client->budget.has_windows)
        writer_event(&client->job->writer,
                     &(struct event){.type = EVENT_BURST, .burst = {.start = now, .end = now}});
    if (missed && switches % 2 == 0) {
        add_unseen(client, (uint64_t)client->unseen_from, shared->switched_on_at);
        client->unseen_from = 0;
    }
    client->switches_seen = switches;
    client->switches_checked_at = now - SECOND;
}

void device_records_note_unseen(struct client *client) {
    add_unseen(client, (uint64_t)client->unseen_from, (uint64_t)now_ns());
}

void device_records_drain(struct client *client) {
    struct shared_header *shared = client->shared;
    int64_t trusted = client->watermark;
    client_gpus_update(client);
    if (client->device_mapped_bytes < client->device_ring_bytes)
        return;
    if (!ring_drain(&shared->device_ring, client->device_ring, client->device_ring_bytes,
                    handle_record, client))
        shared->device_records_dropped++;
    /* What was dropped had finished by now, and was submitted after the last watermark. */
    uint64_t dropped = shared->device_records_dropped;
    if (dropped != client->dropped_seen) {
        client->dropped_seen = dropped;
        struct hole hole = {trusted, MAX(trusted, now_ns()), client->process};
        writer_event(&client->job->writer, &(struct event){.type = EVENT_HOLE, .hole = hole});
    }
    follow_windows(client);
}
