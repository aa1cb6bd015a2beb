#include "collect/collector.h"

#include "collect/machine/gpu_meter.h"
#include "collect/process/client_budget.h"
#include "collect/process/client_lifecycle.h"
#include "collect/process/client_records.h"
#include "collect/process/unused_gpu_checks.h"
#include "collect/settings.h"
#include "collect/stacks/sampler.h"
#include "probe/collector_socket.h"
#include "util/text.h"

#include <poll.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

/* Ticks come 200 times a second, unevenly, so that samples do not lock on to the job's period. */
#define TICK_MEAN (5 * MILLISECOND)
/* They grow rarer as the job trains on, unless its rings fill fast. */
#define TICK_AGE_DIVISOR 1000
#define HURRY_AFTER_BACKLOG (10 * SECOND)
/* Processes without CUDA only supply evidence, and there may be dozens. */
#define HELPER_SAMPLING_DIVISOR 4
/* Their rings are read in batches, which costs far less, and less often still in a crowd. */
#define HELPER_DRAIN_DIVISOR 8
#define CROWD 64U
#define CROWD_CHECK_DIVISOR 16
#define LAUNCHER_POLL_PERIOD (250 * MILLISECOND)
/* With many threads the polls grow rarer, so as to take no more than this part of a core. */
#define USAGE_PERIOD_MIN (50 * MILLISECOND)
#define USAGE_COST_DIVISOR 100
/* They also grow rarer as the job goes on, since its figures are then sums of many. */
#define USAGE_AGE_DIVISOR 100
#define USAGE_PERIOD_MAX (250 * MILLISECOND)
#define FLUSH_PERIOD (500 * MILLISECOND)
#define WATERMARK_LEAP (200 * MILLISECOND)
#define PENDING_PERIOD SECOND
/* A job's helpers outlive it by moments. A reader waits this long for them, to see it whole. */
#define STRAGGLER_PATIENCE (2 * SECOND)
#define REQUEST_PATIENCE (5 * SECOND)

struct collector *collector_create(int listener, const char *session, const char *named_folder) {
    struct collector *collector = allocate(sizeof *collector);
    collector->listener = listener;
    collector->cap.host_bytes = settings_disk_cap();
    collector->job.budget.limit = settings_tracing_limit();
    collector->jitter = (unsigned)now_ns();
    writer_init(&collector->job.writer, session);
    folder_choose(&collector->folder, named_folder, getpid());
    return collector;
}

static void open_folder(struct collector *collector) {
    struct writer *writer = &collector->job.writer;
    if (writer->fd >= 0 || collector->folder_error)
        return;
    int fd = folder_create(&collector->folder, writer->header.host);
    if (fd < 0)
        writer_halt(writer, collector->folder_error = errno);
    else
        writer_set_file(writer, fd);
}

/* The job's soft limits were not meant for a process that serves all of its processes. */
void collector_begin(struct collector *collector) {
    static const int RESOURCES[] = {RLIMIT_NOFILE, RLIMIT_AS};
    struct rlimit limit;
    for (size_t i = 0; i < COUNT_OF(RESOURCES); i++)
        if (getrlimit(RESOURCES[i], &limit) == 0)
            setrlimit(RESOURCES[i], &(struct rlimit){limit.rlim_max, limit.rlim_max});
    if (collector->folder.named)
        open_folder(collector);
}

/* `output` is the job's stderr, which may be a pipe that nobody reads. */
static void announce(struct collector *collector, int output) {
    if (collector->announced)
        return;
    collector->announced = true;
    open_folder(collector);
    struct pollfd writable = {.fd = output, .events = POLLOUT};
    if (output < 0 || poll(&writable, 1, 0) != 1 || writable.revents != POLLOUT)
        return;
    AUTO_FREE char *path = printable(collector->folder.path);
    int error = collector->folder_error;
    if (error)
        dprintf(output, "gpuwhy: not recording: %s: %s\n", path, strerror(error));
    else
        dprintf(output, "gpuwhy: recording to %s\n", path);
    AUTO_FREE char *problem = error ? NULL : settings_problem();
    AUTO_FREE char *shown = problem ? printable(problem) : NULL;
    if (shown)
        dprintf(output, "gpuwhy: %.300s; using the default\n", shown);
}

static bool is_kept(const struct collector *collector) {
    return collector->job.writer.fd >= 0 && !collector->job.writer.error;
}

static void end_client(struct collector *collector, size_t index, enum process_end ending) {
    struct client *client = collector->clients.items[index];
    if (ending != PROCESS_REPLACED && client->pid == collector->root_pid)
        collector->root_ended = true;
    if (is_kept(collector) && ending == PROCESS_EXITED)
        unused_checks_look(client);
    if (collector->announced && ending == PROCESS_EXITED) {
        usage_poll(client);
        client_record_versions(client);
    }
    client_finish(client, ending);
    collector->clients.items[index] = *VEC_LAST(&collector->clients);
    collector->clients.count--;
}

static void end_process(struct collector *collector, pid_t pid, enum process_end ending) {
    for (size_t i = collector->clients.count; i--;)
        if (collector->clients.items[i]->pid == pid)
            end_client(collector, i, ending);
}

static void inquire(struct collector *collector) {
    struct map recorded = {0};
    VEC_EACH (client, &collector->clients)
        if (!(*client)->shared->setup.is_replaced)
            map_put(&recorded, (uint64_t)(*client)->pid, 1);
    VEC_EACH (client, &collector->clients)
        unused_checks_poll(*client, &recorded);
    map_free(&recorded);
}

static void attach(struct collector *collector, pid_t pid, int memory) {
    end_process(collector, pid, PROCESS_REPLACED);
    struct client *client = client_attach(&collector->job, pid, memory);
    if (!client) {
        job_note_missed_process(&collector->job);
        return;
    }
    VEC_PUSH(&collector->clients, client);
    if (collector->root_pid)
        return;
    collector->root_pid = pid;
    if (!collector->folder.named) {
        folder_free(&collector->folder);
        folder_choose(&collector->folder, NULL, pid);
    }
}

/* Returns whether the connection is finished with. */
static bool serve(struct collector *collector, struct connection *connection) {
    char request = 0;
    int descriptor = -1;
    enum receipt receipt = socket_receive(connection->fd, &request, &descriptor);
    if (receipt == RECEIPT_NOT_YET || receipt == RECEIPT_CLOSED)
        return receipt == RECEIPT_CLOSED || now_ns() > connection->answer_by;
    if (request == REQUEST_ATTACH && receipt == RECEIPT_WITHOUT_DESCRIPTOR)
        job_note_missed_process(&collector->job);
    if (request == REQUEST_ATTACH && descriptor >= 0) {
        attach(collector, connection->pid, descriptor);
        return true;
    }
    if (request == REQUEST_ANNOUNCE)
        announce(collector, descriptor);
    if (descriptor >= 0)
        close(descriptor);
    if (request == REQUEST_EXIT) {
        end_process(collector, connection->pid, PROCESS_EXITED);
        collector->must_stop |= connection->pid == 1;
    }
    connection->awaits_answer = request == REQUEST_EXIT || request == REQUEST_SYNC;
    connection->answer_by = now_ns() + (request == REQUEST_SYNC ? STRAGGLER_PATIENCE : 0);
    return !connection->awaits_answer;
}

static void accept_connections(struct collector *collector) {
    pid_t peer = 0;
    for (int fd; (fd = socket_accept(collector->listener, &peer)) >= 0;)
        VEC_PUSH(&collector->connections,
                 (struct connection){fd, peer, false, now_ns() + REQUEST_PATIENCE});
}

/* Returns whether anyone now awaits an answer. */
static bool serve_connections(struct collector *collector) {
    size_t kept = 0;
    bool awaited = false;
    VEC_EACH (connection, &collector->connections) {
        if (!connection->awaits_answer && serve(collector, connection)) {
            close(connection->fd);
            continue;
        }
        awaited |= connection->awaits_answer;
        collector->connections.items[kept++] = *connection;
    }
    collector->connections.count = kept;
    return awaited;
}

static bool only_stragglers_remain(const struct collector *collector) {
    VEC_EACH (client, &collector->clients)
        if (client_process(*client)->used_cuda)
            return false;
    return collector->root_ended;
}

/* When the job is over, the answer waits until the recording and its report are finished. */
static void answer_connections(struct collector *collector) {
    size_t kept = 0;
    VEC_EACH (connection, &collector->connections) {
        bool ending = (collector_job_is_over(collector) && !collector->supervises_job) ||
                      (only_stragglers_remain(collector) && now_ns() < connection->answer_by);
        if (connection->awaits_answer && !ending)
            close(connection->fd);
        else
            collector->connections.items[kept++] = *connection;
    }
    collector->connections.count = kept;
}

static void drain_clients(struct collector *collector, bool flush) {
    int64_t now = now_ns();
    int64_t watermark = now;
    unsigned divisor =
        collector->clients.count > CROWD ? CROWD_CHECK_DIVISOR : HELPER_DRAIN_DIVISOR;
    bool drains_all = flush || now >= collector->next_flush;
    for (size_t i = collector->clients.count; i--;) {
        struct client *client = collector->clients.items[i];
        bool is_due = client->shared->used_cuda || collector->ticks % divisor == 0;
        if (is_due && client_is_dead(client)) {
            end_client(collector, i, PROCESS_KILLED);
            continue;
        }
        bool has_backlog = client_has_backlog(client);
        collector->hurries_until =
            has_backlog ? now + HURRY_AFTER_BACKLOG : collector->hurries_until;
        if (is_due || drains_all || has_backlog)
            client_drain(client);
        stops_poll(client);
        if (now >= client->next_versions_check)
            client_record_versions(client);
        watermark = MIN(watermark, client_watermark(client, now));
    }
    struct writer *writer = &collector->job.writer;
    disk_cap_enforce(&collector->cap, writer, &collector->folder,
                     collector->watermark ? collector->watermark : watermark);
    /* A reader holds all that follows the last watermark, so a leap in it is written at once. */
    bool has_leapt = watermark < now && watermark > collector->watermark + WATERMARK_LEAP;
    collector->next_flush = has_leapt ? now : collector->next_flush;
    if (!drains_all)
        return;
    bool with_calls = flush || now >= collector->next_pending;
    collector->next_pending = with_calls ? now + PENDING_PERIOD : collector->next_pending;
    collector->next_flush = now + FLUSH_PERIOD;
    collector->watermark = watermark;
    VEC_EACH (client, &collector->clients)
        client_record_ongoing(*client, with_calls && collector->announced);
    gpu_meter_drain(writer);
    disk_cap_note_pause(&collector->cap, writer);
    writer_event(writer, &(struct event){.type = EVENT_WATERMARK, .watermark = watermark});
    writer_flush(writer);
}

/* Between windows, only pauses are explained by samples. */
static bool all_are_launching_untraced(const struct collector *collector) {
    bool is_any = false;
    VEC_EACH (client, &collector->clients) {
        if (!client_process(*client)->used_cuda)
            continue;
        if (!client_is_amid_burst(*client))
            return false;
        is_any = true;
    }
    return is_any;
}

/* The process that began to work last sets it. */
static int64_t tick_mean(const struct collector *collector, int64_t now) {
    int64_t began = 0;
    VEC_EACH (client, &collector->clients)
        if (client_process(*client)->used_cuda)
            began = MAX(began, (*client)->first_work ? (*client)->first_work : now);
    return MIN(MAX(began ? (now - began) / TICK_AGE_DIVISOR : 0, TICK_MEAN), TICK_MAX * 2 / 3);
}

static void tick(struct collector *collector) {
    int64_t now = now_ns();
    int64_t period = tick_mean(collector, now);
    int64_t mean = now < collector->hurries_until ? TICK_MEAN : period;
    collector->ticks++;
    if (rand_r(&collector->jitter) % period < mean && !all_are_launching_untraced(collector)) {
        collector->samplings++;
        VEC_EACH (client, &collector->clients)
            if (client_process(*client)->used_cuda ||
                (collector->samplings + (*client)->process) % HELPER_SAMPLING_DIVISOR == 0)
                sampler_sample(*client);
    }
    collector->next_tick = now_ns() + mean / 2 + rand_r(&collector->jitter) % mean;
}

/* Until the job loads CUDA or a framework, there is no idle time to explain. */
static void poll_usage(struct collector *collector) {
    if (!collector->announced || now_ns() < collector->next_usage_poll)
        return;
    int64_t cost = -clock_ns(CLOCK_THREAD_CPUTIME_ID);
    VEC_EACH (client, &collector->clients)
        usage_poll(*client);
    inquire(collector);
    capacity_poll(&collector->capacity, &collector->job, collector->clients.items,
                  collector->clients.count);
    cost += clock_ns(CLOCK_THREAD_CPUTIME_ID);
    int64_t age = now_ns() - collector->job.writer.header.start_monotonic;
    int64_t period = MIN(MAX(age / USAGE_AGE_DIVISOR, USAGE_PERIOD_MIN), USAGE_PERIOD_MAX);
    collector->next_usage_poll = now_ns() + MAX(period, cost * USAGE_COST_DIVISOR);
}

/* A launcher that loads no framework may still start the real job outside the recording. */
static void poll_launchers(struct collector *collector) {
    if (collector->announced || !collector->supervises_job ||
        now_ns() < collector->next_launcher_poll)
        return;
    inquire(collector);
    collector->next_launcher_poll = now_ns() + LAUNCHER_POLL_PERIOD;
}

/* Returns whether anyone is connecting. To find out by accept, the kernel makes a whole socket. */
static bool wait_for_work(const struct collector *collector, int wake_fd) {
    struct pollfd watched[] = {{collector->listener, POLLIN, 0}, {wake_fd, POLLIN, 0}};
    int64_t left = MAX(collector->next_tick - now_ns(), 0);
    ppoll(watched, COUNT_OF(watched), &(struct timespec){0, left}, NULL);
    return watched[0].revents != 0;
}

void collector_step(struct collector *collector, int wake_fd) {
    if (wait_for_work(collector, wake_fd))
        accept_connections(collector);
    if (now_ns() >= collector->next_tick)
        tick(collector);
    poll_usage(collector);
    poll_launchers(collector);
    bool awaited = serve_connections(collector);
    drain_clients(collector, awaited);
    /* A child may have attached just before its parent ended. */
    if (collector_job_is_over(collector)) {
        accept_connections(collector);
        serve_connections(collector);
    }
    /* The checks take time, in which a launcher's next command may attach. */
    if (collector_job_is_over(collector) && !collector->supervises_job && is_kept(collector) &&
        (unused_checks_conclude(&collector->job) ||
         (!collector->must_stop && job_budget_finish(&collector->job, true)))) {
        accept_connections(collector);
        awaited = serve_connections(collector);
    }
    if (awaited)
        answer_connections(collector);
}

bool collector_job_is_over(const struct collector *collector) {
    VEC_EACH (connection, &collector->connections)
        if (!connection->awaits_answer)
            return collector->must_stop;
    return collector->must_stop || (collector->root_pid && !collector->clients.count);
}

void collector_note_exit(struct collector *collector, pid_t pid, int status) {
    const struct catalog *catalog = &collector->job.writer.catalog;
    for (size_t id = catalog->processes.count; id-- > 1;) {
        if (catalog->processes.items[id].pid == (uint32_t)pid) {
            job_record_exit(&collector->job, (uint32_t)id, status);
            return;
        }
    }
}

void collector_examine_command(struct collector *collector, const char *command) {
    if (!collector->root_pid && unused_checks_examine_command(&collector->job, command)) {
        collector->announced = true;
        open_folder(collector);
    }
}

bool collector_finish(struct collector *collector) {
    bool has_left_gpu = !collector->must_stop;
    VEC_EACH (client, &collector->clients)
        has_left_gpu &= !client_process(*client)->used_cuda;
    while (collector->clients.count)
        end_client(collector, 0, PROCESS_RUNNING);
    if (is_kept(collector))
        unused_checks_conclude(&collector->job);
    gpu_meter_finish(&collector->job.writer);
    if (is_kept(collector) && has_left_gpu && collector->supervises_job)
        job_budget_finish(&collector->job, false);
    disk_cap_note_pause(&collector->cap, &collector->job.writer);
    writer_finish(&collector->job.writer);
    disk_cap_finish(&collector->cap, &collector->job.writer, collector->folder.own_path);
    /* A launcher's next command gets the same name, and must not queue behind the report. */
    close(collector->listener);
    collector->listener = -1;
    return collector->folder.own_path && !collector->folder_error;
}

void collector_free(struct collector *collector) {
    if (collector->listener >= 0)
        close(collector->listener);
    VEC_EACH (connection, &collector->connections)
        close(connection->fd);
    VEC_FREE(&collector->connections);
    stack_roles_free(&collector->job.budget.roles);
    free(collector->job.budget.probe.driver_path);
    free(collector->job.budget.probe.cupti_path);
    VEC_FREE(&collector->clients);
    struct job_record *job = &collector->job;
    writer_free(&job->writer);
    python_codes_free(&job->codes);
    native_names_free(&job->native_names);
    unused_checks_free(&job->unused_checks);
    targets_free(&job->targets);
    thread_numbers_free(&job->threads);
    map_free(&job->line_flags);
    capacity_free(&collector->capacity);
    map_free(&job->devices);
    VEC_FREE(&job->gpu_users);
    VEC_FREE(&job->departures);
    folder_free(&collector->folder);
    free(collector);
}
