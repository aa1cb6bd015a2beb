#include "collect/machine/gpu_meter.h"

#include "collect/machine/card_sensors.h"
#include "model/host_gpus.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#define CARDS_MAX 64U
#define HELD_READINGS_MAX 4096U
/* From NVML's start. */
#define LIST_PATIENCE SECOND
/* A short job needs readings early, so at first each kind may take more than its part of a core. */
#define YOUTH (10 * SECOND)
#define YOUNG_COST_DIVISOR 50
#define COST_DIVISOR 500

/* Rounds grow rarer as the job goes on, since its figures are then means of many. */
struct pace {
    int64_t shortest;
    int64_t longest;
    int64_t age_divisor;
    int64_t period;
    int64_t next;
};

struct watched {
    char uuid[BARE_UUID_LENGTH + 1];
    _Atomic bool is_used;
    reading_list readings;       /* under the lock */
    struct card_sensors sensors; /* the thread's own */
};

struct claim {
    uint32_t device;
    const struct watched *card;
};

/* Static, since the thread may be stuck in NVML when the collector ends. */
static struct {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    char *driver;
    int64_t started_at;
    struct nvml nvml;
    gpu_list gpus;
    bool is_listed; /* these three under the lock */
    char *facts;
    bool must_stop;
    _Atomic bool is_running;
    _Atomic bool any_used;
    _Atomic bool any_estimated;
    struct watched cards[CARDS_MAX];
    _Atomic size_t count;
    VEC(struct claim) claims; /* the main thread's own */
} meter = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void wait_for(const bool *flag, int64_t until) {
    struct timespec deadline = {until / SECOND, until % SECOND};
    while (!*flag &&
           pthread_cond_clockwait(&meter.changed, &meter.lock, CLOCK_MONOTONIC, &deadline) == 0)
        continue;
}

static bool list_cards(void) {
    int status = nvml_open(&meter.nvml, meter.driver);
    if (status == NV_SUCCESS)
        meter.gpus = nvml_list_gpus(&meter.nvml);
    pthread_mutex_lock(&meter.lock);
    meter.facts = host_gpus_as_facts(&meter.gpus, status);
    meter.is_listed = true;
    pthread_cond_broadcast(&meter.changed);
    pthread_mutex_unlock(&meter.lock);
    return meter.gpus.count > 0;
}

static bool find_sensors(struct watched *watched) {
    const struct gpu *gpu = host_gpus_find(&meter.gpus, watched->uuid);
    const struct gpu *card = gpu;
    while (card && card->is_instance)
        card--;
    watched->sensors = (struct card_sensors){.nvml = &meter.nvml, .gpu = gpu, .card = card};
    return gpu;
}

static void hold_readings(struct watched *watched, reading_list *fresh) {
    pthread_mutex_lock(&meter.lock);
    if (watched->readings.count >= HELD_READINGS_MAX)
        VEC_DROP_FIRST(&watched->readings, HELD_READINGS_MAX / 2);
    VEC_EACH (reading, fresh)
        VEC_PUSH(&watched->readings, *reading);
    pthread_mutex_unlock(&meter.lock);
    VEC_FREE(fresh);
}

static void read_cards(struct pace *pace,
                       void (*read)(struct card_sensors *, int64_t, reading_list *)) {
    int64_t cost = -clock_ns(CLOCK_THREAD_CPUTIME_ID);
    for (size_t i = 0; i < meter.count; i++) {
        struct watched *watched = &meter.cards[i];
        if ((meter.any_used && !watched->is_used) ||
            (!watched->sensors.gpu && !find_sensors(watched)))
            continue;
        reading_list fresh = {0};
        read(&watched->sensors, pace->period, &fresh);
        hold_readings(watched, &fresh);
    }
    cost += clock_ns(CLOCK_THREAD_CPUTIME_ID);
    int64_t now = now_ns();
    int64_t age = now - meter.started_at;
    int64_t period = MIN(MAX(age / pace->age_divisor, pace->shortest), pace->longest);
    pace->period = MAX(period, cost * (age < YOUTH ? YOUNG_COST_DIVISOR : COST_DIVISOR));
    /* Uneven, so as not to lock on to the job's own period. */
    uint64_t jitter = hash_words((uint64_t)now, 0) % (uint64_t)(pace->period / 2);
    pace->next = now + pace->period * 3 / 4 + (int64_t)jitter;
}

static bool sleep_until(int64_t time) {
    pthread_mutex_lock(&meter.lock);
    wait_for(&meter.must_stop, time);
    bool goes_on = !meter.must_stop;
    pthread_mutex_unlock(&meter.lock);
    return goes_on;
}

static void *run_meter(void *unused) {
    struct pace quick = {100 * MILLISECOND, 500 * MILLISECOND, 100, 100 * MILLISECOND, 0};
    struct pace slow = {250 * MILLISECOND, 2 * SECOND, 40, 250 * MILLISECOND, 0};
    for (bool goes_on = list_cards(); goes_on; goes_on = sleep_until(MIN(quick.next, slow.next))) {
        if (now_ns() >= quick.next) {
            read_cards(&quick, card_sensors_read_utilization);
            if (meter.any_estimated) {
                quick.period = quick.shortest;
                quick.next = now_ns() + quick.period;
            }
        }
        if (now_ns() >= slow.next)
            read_cards(&slow, card_sensors_read_rest);
    }
    meter.is_running = false;
    return unused;
}

bool gpu_meter_is_started(void) {
    return meter.driver;
}

void gpu_meter_start(const char *driver) {
    if (gpu_meter_is_started())
        return;
    meter.driver = copy_bytes(driver, strlen(driver));
    meter.started_at = now_ns();
    meter.is_running = true;
    sigset_t all;
    sigset_t previous;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &previous);
    pthread_t thread;
    if (pthread_create(&thread, NULL, run_meter, NULL) == 0)
        pthread_detach(thread);
    else
        meter.is_running = false;
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
}

static struct watched *find_or_add_card(const char *uuid) {
    size_t count = meter.count;
    for (size_t i = 0; i < count; i++)
        if (strcmp(meter.cards[i].uuid, uuid) == 0)
            return &meter.cards[i];
    if (count == CARDS_MAX || strlen(uuid) != BARE_UUID_LENGTH)
        return NULL;
    memcpy(meter.cards[count].uuid, uuid, BARE_UUID_LENGTH);
    meter.count++;
    return &meter.cards[count];
}

void gpu_meter_expect(const char *uuid) {
    find_or_add_card(uuid);
}

void gpu_meter_forget(uint32_t device) {
    VEC_KEEP_IF(claim, &meter.claims, claim->device != device);
}

void gpu_meter_hurry(void) {
    meter.any_estimated = true;
}

void gpu_meter_watch(uint32_t device, const char *uuid) {
    gpu_meter_forget(device);
    struct watched *card = find_or_add_card(uuid);
    if (!card)
        return;
    VEC_PUSH(&meter.claims, (struct claim){device, card});
    card->is_used = true;
    meter.any_used = true;
}

static void record_readings(struct writer *writer, uint32_t device, const reading_list *readings) {
    VEC_EACH (reading, readings) {
        struct event event = {.type = EVENT_READING, .reading = *reading};
        event.reading.device = device;
        if (reading->metric == METRIC_UTILIZATION)
            event = (struct event){
                .type = EVENT_UTILIZATION,
                .utilization = {reading->start, reading->end, device, (uint32_t)reading->value}};
        writer_event(writer, &event);
    }
}

void gpu_meter_drain(struct writer *writer) {
    pthread_mutex_lock(&meter.lock);
    if (meter.facts)
        WRITER_ADD(writer, ENTRY_FACTS, facts,
                   (struct facts){0, 0, writer_string(writer, meter.facts)});
    free(meter.facts);
    meter.facts = NULL;
    VEC_EACH (claim, &meter.claims)
        record_readings(writer, claim->device, &claim->card->readings);
    for (size_t i = 0; i < meter.count; i++)
        if (meter.cards[i].is_used)
            meter.cards[i].readings.count = 0;
    pthread_mutex_unlock(&meter.lock);
}

/* NVML's own handlers could wait for a thread that is stuck inside it. */
static void skip_exit_handlers(int status, void *unused) {
    (void)unused;
    if (!meter.is_running)
        return;
    fflush(NULL);
    _exit(status);
}

void gpu_meter_finish(struct writer *writer) {
    if (meter.is_running) {
        pthread_mutex_lock(&meter.lock);
        wait_for(&meter.is_listed, meter.claims.count ? meter.started_at + LIST_PATIENCE : 0);
        meter.must_stop = true;
        pthread_cond_broadcast(&meter.changed);
        pthread_mutex_unlock(&meter.lock);
        on_exit(skip_exit_handlers, NULL);
    }
    gpu_meter_drain(writer);
}
