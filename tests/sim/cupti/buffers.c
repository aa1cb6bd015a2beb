/* Client buffers. One takes records until it is full or a flush closes it, and is then withheld
 * until its last operation has ended. A full one comes back by itself; others need a flush. */
#include "cupti/internal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>

enum { DEFAULT_PERIOD_MS = 100, MILLISECOND_NS = 1000000, ALIGNMENT = 8 };
enum state { OPEN, CLOSED, FULL, TAKEN, GIVEN_BACK };
enum selection { FULL_AND_FINISHED, FINISHED, EVERYTHING };

struct buffer {
    uint8_t *bytes;
    size_t size, used, records, record_limit;
    uint32_t thread_id;
    enum state state;
    uint64_t finished_ns;
    size_t untimed; /* Records that wait for their times. They keep this struct alive. */
    tracer_client *client;
    struct buffer *older;
};

struct untimed_record {
    struct buffer *buffer;
    uint8_t *record;
    struct untimed_record *next; /* Another client's, of the same work. */
};

static struct buffer *newest;
static sim_mutex mutex;
/* Held throughout a delivery, so that a flush also waits for one that the worker has begun. */
static sim_mutex delivery_mutex;
static _Atomic bool ever_requested;
static _Atomic uint32_t period_ms;
static _Thread_local bool in_callback;

static struct buffer *take(enum selection selection, uint64_t now_ns) {
    struct buffer *taken = NULL, **tail = &taken;
    sim_lock(&mutex);
    for (struct buffer **link = &newest, *buffer; (buffer = *link);) {
        if (selection != FULL_AND_FINISHED && buffer->state == OPEN)
            buffer->state = CLOSED;
        bool eligible = selection != FULL_AND_FINISHED || buffer->state == FULL;
        if (selection == EVERYTHING ||
            (eligible && !buffer->untimed && buffer->finished_ns <= now_ns)) {
            buffer->state = TAKEN;
            *link = buffer->older;
            buffer->older = NULL;
            *tail = buffer;
            tail = &buffer->older;
        } else {
            link = &buffer->older;
        }
    }
    sim_unlock(&mutex);
    return taken;
}

/* Newest first, which no client may mind, and to whichever callback was registered last. */
static void deliver(enum selection selection) {
    sim_lock(&delivery_mutex);
    uint64_t now_ns = sim_now();
    for (struct buffer *buffer = take(selection, now_ns), *older; buffer; buffer = older) {
        older = buffer->older;
        tracer_prepare_for_client(buffer->bytes, buffer->used, now_ns);
        in_callback = true;
        if (buffer->client->complete_v2)
            buffer->client->complete_v2(buffer->bytes, buffer->size, buffer->used, NULL);
        else
            buffer->client->complete(NULL, 0, buffer->bytes, buffer->size, buffer->used);
        in_callback = false;
        sim_lock(&mutex);
        buffer->state = GIVEN_BACK;
        if (!buffer->untimed)
            free(buffer);
        sim_unlock(&mutex);
    }
    sim_unlock(&delivery_mutex);
}

static void *deliver_full_buffers(void *unused) {
    prctl(PR_SET_NAME, "cupti-worker");
    for (;;) {
        sim_sleep((uint64_t)(period_ms ? period_ms : DEFAULT_PERIOD_MS) * MILLISECOND_NS);
        deliver(FULL_AND_FINISHED);
    }
    return NULL;
}

/* Called with the lock held, which it gives up while the client runs. NULL if it has no room. */
static struct buffer *request_buffer(tracer_client *client, uint32_t thread_id, size_t least_size) {
    CUpti_BuffersCallbackRequestFunc request = client->request;
    if (!request)
        return NULL;
    struct buffer *buffer = sim_zeroed(sizeof *buffer);
    buffer->thread_id = thread_id;
    buffer->client = client;
    sim_unlock(&mutex);
    if (!atomic_exchange(&ever_requested, true))
        sim_start_thread(deliver_full_buffers);
    bool was_in_callback = in_callback;
    in_callback = true;
    request(&buffer->bytes, &buffer->size, &buffer->record_limit);
    in_callback = was_in_callback;
    if (!buffer->bytes)
        tracer_misuse((const void *)request, "a request for a buffer was answered with NULL");
    if ((uintptr_t)buffer->bytes % ALIGNMENT)
        sim_abort("CUPTI misuse: a buffer is not aligned to 8 bytes");
    sim_lock(&mutex);
    if (!buffer->bytes) {
        free(buffer);
        return NULL;
    }
    buffer->older = newest;
    newest = buffer;
    if (buffer->size >= least_size)
        return buffer;
    buffer->state = FULL;
    return NULL;
}

static struct buffer *buffer_with_room(tracer_client *client, size_t size) {
    uint32_t thread_id = tracer_buffers_per_thread() ? sim_thread_id() : 0;
    for (struct buffer *buffer = newest; buffer; buffer = buffer->older) {
        if (buffer->state != OPEN || buffer->thread_id != thread_id || buffer->client != client)
            continue;
        if (buffer->size - buffer->used >= size &&
            (!buffer->record_limit || buffer->records < buffer->record_limit))
            return buffer;
        buffer->state = FULL;
    }
    return request_buffer(client, thread_id, size);
}

/* Needs the lock. NULL if the record was dropped; else it is the last in the buffer. */
static struct buffer *append(tracer_client *client, const void *record, size_t bytes, size_t size) {
    struct buffer *buffer = buffer_with_room(client, size);
    if (!buffer) {
        client->dropped++;
        return NULL;
    }
    memset(buffer->bytes + buffer->used, 0, size);
    memcpy(buffer->bytes + buffer->used, record, sim_min(bytes, size));
    buffer->used += size;
    buffer->records++;
    return buffer;
}

void tracer_store(tracer_client *client, const void *record, size_t bytes) {
    sim_lock(&mutex);
    append(client, record, bytes, tracer_record_size(((const CUpti_Activity *)record)->kind));
    sim_unlock(&mutex);
}

void tracer_store_work(tracer_client *client, const void *record, size_t bytes,
                       struct sim_work *work) {
    size_t size = tracer_record_size(((const CUpti_Activity *)record)->kind);
    sim_lock(&mutex);
    struct buffer *buffer = append(client, record, bytes, size);
    if (buffer && work->end_ns) {
        buffer->finished_ns = sim_max(buffer->finished_ns, work->end_ns);
    } else if (buffer) {
        struct untimed_record *untimed = sim_zeroed(sizeof *untimed);
        *untimed =
            (struct untimed_record){buffer, buffer->bytes + buffer->used - size, work->trace};
        work->trace = untimed;
        buffer->untimed++;
    }
    sim_unlock(&mutex);
}

void tracer_fill_in_times(const struct sim_work *work) {
    sim_lock(&mutex);
    for (struct untimed_record *untimed = work->trace, *next; untimed; untimed = next) {
        struct buffer *buffer = untimed->buffer;
        if (buffer->state < TAKEN)
            tracer_set_times(untimed->record, work->start_ns, work->end_ns);
        buffer->finished_ns = sim_max(buffer->finished_ns, work->end_ns);
        if (!--buffer->untimed && buffer->state == GIVEN_BACK)
            free(buffer);
        next = untimed->next;
        free(untimed);
    }
    sim_unlock(&mutex);
}

static CUptiResult register_callbacks(tracer_client *client,
                                      CUpti_BuffersCallbackRequestFunc request,
                                      CUpti_BuffersCallbackCompleteFunc complete,
                                      tracer_completion_v2 complete_v2) {
    if (!request || (!complete && !complete_v2))
        return CUPTI_ERROR_INVALID_PARAMETER;
    sim_lock(&mutex);
    client->request = request;
    client->complete = complete;
    client->complete_v2 = complete_v2;
    sim_unlock(&mutex);
    return CUPTI_SUCCESS;
}

/* A second client displaces the first, and gets the buffers that the first has lent. */
CUptiResult cuptiActivityRegisterCallbacks(CUpti_BuffersCallbackRequestFunc request,
                                           CUpti_BuffersCallbackCompleteFunc complete) {
    TRACER_ENTER_OLD();
    return register_callbacks(tracer_clients, request, complete, NULL);
}

TRACER_EXPORT(cuptiActivityRegisterCallbacks_v2,
              (tracer_client * client, CUpti_BuffersCallbackRequestFunc request,
               tracer_completion_v2 complete)) {
    TRACER_ENTER_AS(client);
    return register_callbacks(client, request, NULL, complete);
}

CUptiResult cuptiActivityFlushAll(uint32_t flags) {
    TRACER_ENTER();
    if (in_callback)
        sim_abort("CUPTI misuse: a flush from inside a buffer callback");
    if (!tracer_clients->request && !tracer_allows_several())
        return CUPTI_ERROR_INVALID_OPERATION;
    if (!ever_requested)
        tracer_misuse(TRACER_CALLER, "a flush before any buffer was requested");
    deliver(flags & CUPTI_ACTIVITY_FLAG_FLUSH_FORCED ? EVERYTHING : FINISHED);
    return CUPTI_SUCCESS;
}

CUptiResult cuptiActivityFlushPeriod(uint32_t milliseconds) {
    TRACER_ENTER();
    period_ms = milliseconds;
    return CUPTI_SUCCESS;
}

static CUptiResult count_dropped(tracer_client *client, size_t *count) {
    if (!count)
        return CUPTI_ERROR_INVALID_PARAMETER;
    *count = atomic_exchange(&client->dropped, 0);
    return CUPTI_SUCCESS;
}

TRACER_TWINS(cuptiActivityGetNumDroppedRecords, count_dropped(client, count), CUcontext context,
             uint32_t stream_id, size_t *count)
