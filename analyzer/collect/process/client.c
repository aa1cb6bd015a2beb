#include "collect/process/client.h"

#include "collect/machine/gpu_meter.h"
#include "collect/process/ring_reader.h"
#include "collect/process/versions.h"

#include <inttypes.h>

/* Libraries are loaded as they are needed, so the checks begin often and grow rare. */
#define FIRST_VERSIONS_CHECK (250 * MILLISECOND)
#define VERSIONS_CHECK_GROWTH 4

void job_add_fact(struct job_record *job, uint32_t process, char *line) {
    WRITER_ADD(&job->writer, ENTRY_FACTS, facts,
               (struct facts){process, 0, writer_string(&job->writer, line)});
    free(line);
}

void job_note_missed_process(struct job_record *job) {
    job_add_fact(job, 0, format_text(FACT_MISSED_PROCESSES "=%u\n", ++job->missed_processes));
}

void client_note_unseen(struct client *client, enum unseen_reason reason, uint64_t start,
                        uint64_t end) {
    if (is_plausible_span(start, end))
        writer_event(&client->job->writer, &(struct event){.type = EVENT_UNSEEN,
                                                           .unseen = {(int64_t)start, (int64_t)end,
                                                                      client->process, reason}});
}

uint32_t client_thread(struct client *client, uint32_t tid) {
    return thread_numbers_get(&client->job->threads, &client->job->writer, client->process, tid);
}

void client_update(struct client *client) {
    struct shared_header *shared = client->shared;
    struct process *process = client_process(client);
    uint32_t python_support = shared->python_support;
    uint32_t used_cuda = shared->used_cuda;
    uint32_t tracing = shared->tracing;
    uint64_t lost = MIN(shared->calls_unplaced + shared->device_records_dropped +
                            shared->device_records_rejected,
                        INT64_MAX);
    if (python_support == process->python_support && used_cuda == process->used_cuda &&
        tracing == process->tracing && lost == process->lost_events)
        return;
    if (shared->cupti_version && process->tracing == TRACING_NOT_STARTED &&
        tracing != process->tracing)
        job_add_fact(client->job, client->process,
                     format_text(FACT_CUPTI_VERSION "=%u\n", shared->cupti_version));
    bool gives_way = tracing == TRACING_GAVE_WAY && tracing != process->tracing;
    if (gives_way)
        job_add_fact(client->job, client->process,
                     format_text(FACT_ESTIMATED_FROM "=%" PRIu64 "\n", shared->gave_way_at));
    process->python_support = python_support;
    process->used_cuda = used_cuda;
    process->tracing = tracing;
    process->tracing_error = shared->tracing_error;
    process->lost_events = lost;
    writer_define(&client->job->writer, ENTRY_PROCESS, client->process);
    if (gives_way)
        gpu_meter_hurry();
}

void client_record_versions(struct client *client) {
    if (!client_process(client)->used_cuda)
        return;
    struct writer *writer = &client->job->writer;
    bool has_python = client_process(client)->python_support == PYTHON_SUPPORTED;
    AUTO_FREE char *versions =
        versions_describe(client->pid, has_python ? client->shared->python.minor : 0);
    /* A process that is on its way out has less and less mapped. */
    if (strlen(versions) > strlen(catalog_versions(&writer->catalog, client->process)))
        WRITER_ADD(writer, ENTRY_SOFTWARE, software,
                   (struct software){client->process, writer_string(writer, versions)});
    client->versions_interval =
        MAX(client->versions_interval * VERSIONS_CHECK_GROWTH, FIRST_VERSIONS_CHECK);
    client->next_versions_check = now_ns() + client->versions_interval;
}

int64_t client_watermark(const struct client *client, int64_t now) {
    return client_process(client)->tracing == TRACING_ON ? MIN(client->watermark, now) : now;
}

void job_record_exit(struct job_record *job, uint32_t process, int status) {
    if (status >= 0)
        WRITER_ADD(&job->writer, ENTRY_EXIT, exits,
                   (struct exit_status){process, (uint32_t)status & 0xffff});
}
