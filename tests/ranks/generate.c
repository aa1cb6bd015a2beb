/* Writes the recordings and summaries of a made-up job with one host for each rank. The hosts'
 * clocks are hours apart and run at different rates.
 *
 * Usage: generate FOLDER RANKS STEPS FAULT LATE_RANK [GROUP_SIZE]
 *
 * Each step logs a line, runs a 5 ms kernel, reduces within its group if there are groups, and then
 * reduces over all ranks for 1 ms. */
#include "run/final_report.h"
#include "store/writer.h"
#include "util/text.h"

#include <fcntl.h>
#include <sys/stat.h>

#define DELAY (4 * MILLISECOND)
#define PAUSE (10 * SECOND)
#define WARMING_STEPS 6U
#define PAUSE_STEP 40U
#define ALL_REDUCE "_Z39ncclDevKernel_AllReduce_Sum_f32_RING_LL24ncclDevKernelArgsStorageILm4096EE"

enum line { LINE_LOG = 10, LINE_COMPUTE, LINE_GROUP, LINE_REDUCE, LINE_SYNC, LINE_SAVE };

struct job {
    const char *folder;
    uint32_t ranks;
    uint32_t steps;
    const char *fault; /* logging, warming, kernels, turns, lengths, stutters, pause or none */
    uint32_t late;
    uint32_t group_size;
    VEC(int64_t) ends; /* of each step's last collective, after the start of the first step */
};

struct host {
    const struct job *job;
    uint32_t rank;
    struct writer writer;
    uint32_t correlation;
};

static int64_t noise(uint32_t step, uint32_t rank, int64_t limit) {
    return (int64_t)((hash_words(hash_words(1, step), rank) >> 16) % (uint64_t)limit);
}

static bool has_fault(const struct job *job, const char *fault, uint32_t rank) {
    return strcmp(job->fault, fault) == 0 && rank == job->late;
}

static bool pauses(const struct job *job, uint32_t step, uint32_t rank) {
    return has_fault(job, "pause", rank) && step == PAUSE_STEP;
}

static bool has_turn(const struct job *job, const char *fault, uint32_t step, uint32_t rank) {
    return strcmp(job->fault, fault) == 0 && rank == noise(step, 0, job->ranks);
}

static int64_t host_time(const struct job *job, uint32_t step, uint32_t rank) {
    if (has_turn(job, "stutters", step, rank))
        return DELAY;
    if (has_fault(job, "warming", rank))
        return step < WARMING_STEPS ? 10 * DELAY : DELAY;
    return pauses(job, step, rank)           ? PAUSE
           : has_fault(job, "logging", rank) ? DELAY
                                             : 20 * MICROSECOND;
}

static int64_t kernel_time(const struct job *job, uint32_t step, uint32_t rank) {
    bool is_slow = has_turn(job, "turns", step, rank) || has_fault(job, "kernels", rank);
    int64_t spread = strcmp(job->fault, "lengths") == 0 ? 10 * DELAY : 40 * MICROSECOND;
    return 5 * MILLISECOND + noise(step, rank, spread) + (is_slow ? DELAY : 0);
}

static int64_t computed_at(const struct job *job, uint32_t step, uint32_t rank) {
    return job->ends.items[step] + host_time(job, step, rank) + 40 * MICROSECOND +
           kernel_time(job, step, rank);
}

static int64_t grouped_at(const struct job *job, uint32_t step, uint32_t rank) {
    uint32_t first = rank - rank % job->group_size;
    int64_t last = 0;
    for (uint32_t other = first; other < first + job->group_size; other++)
        last = MAX(last, computed_at(job, step, other));
    return last + (job->group_size > 1 ? 300 * MICROSECOND : 0);
}

static void plan(struct job *job) {
    VEC_PUSH(&job->ends, 0);
    for (uint32_t step = 0; step < job->steps; step++) {
        int64_t last = 0;
        for (uint32_t rank = 0; rank < job->ranks; rank += job->group_size)
            last = MAX(last, grouped_at(job, step, rank));
        VEC_PUSH(&job->ends, last + MILLISECOND + noise(step, job->ranks, 200 * MICROSECOND));
    }
}

static int64_t on_clock(const struct host *host, int64_t time) {
    int64_t parts_per_million = noise(0, host->rank, 200) - 100;
    return (1000 + noise(1, host->rank, 100000)) * SECOND + time +
           time * parts_per_million / 1000000;
}

static uint32_t stack_at(struct host *host, enum line line) {
    struct writer *writer = &host->writer;
    struct frame frame = {writer_string(writer, "/job/train.py"), writer_string(writer, "train"),
                          line, 0, 0};
    return writer_stack(writer, 0, writer_frame(writer, frame));
}

static void add_call(struct host *host, struct call call, enum line line, int64_t start,
                     int64_t end) {
    call.start = on_clock(host, start);
    call.end = on_clock(host, end);
    call.thread = call.count = 1;
    call.stack = stack_at(host, line);
    writer_event(&host->writer, &(struct event){.type = EVENT_CALL, .call = call});
}

static void add_kernel(struct host *host, const char *name, enum line line, int64_t launched,
                       int64_t start, int64_t end) {
    add_call(host, (struct call){.kind = CALL_LAUNCH, .correlation = ++host->correlation}, line,
             launched, launched + 5 * MICROSECOND);
    struct work work = {.start = on_clock(host, start),
                        .end = on_clock(host, end),
                        .size = 4096,
                        .stream = 1,
                        .name = writer_string(&host->writer, name),
                        .correlation = host->correlation,
                        .kind = WORK_KERNEL};
    writer_event(&host->writer, &(struct event){.type = EVENT_WORK, .work = work});
}

static void add_step(struct host *host, uint32_t step) {
    const struct job *job = host->job;
    bool saves = pauses(job, step, host->rank);
    int64_t time = job->ends.items[step] + 20 * MICROSECOND;
    int64_t logged = time + host_time(job, step, host->rank);
    add_call(
        host,
        (struct call){.kind = CALL_WRITE, .target = saves ? 2 : 1, .bytes = saves ? 1U << 30 : 80},
        saves ? LINE_SAVE : LINE_LOG, time, logged);
    int64_t computed = computed_at(job, step, host->rank);
    int64_t grouped = grouped_at(job, step, host->rank);
    int64_t end = job->ends.items[step + 1] + noise(step, host->rank, 10 * MICROSECOND);
    add_kernel(host, "gemm", LINE_COMPUTE, logged + 10 * MICROSECOND, logged + 20 * MICROSECOND,
               computed);
    if (job->group_size > 1)
        add_kernel(host, ALL_REDUCE, LINE_GROUP, logged + 20 * MICROSECOND, computed, grouped);
    add_kernel(host, ALL_REDUCE, LINE_REDUCE, logged + 30 * MICROSECOND, grouped, end);
    add_call(host, (struct call){.kind = CALL_SYNC}, LINE_SYNC, logged + 40 * MICROSECOND,
             end + 5 * MICROSECOND);
    writer_event(&host->writer,
                 &(struct event){.type = EVENT_WATERMARK, .watermark = on_clock(host, end)});
}

static void add_target(struct writer *writer, const char *path) {
    struct target target = {TARGET_FILE, writer_string(writer, path),
                            writer_string(writer, "/job")};
    WRITER_ADD(writer, ENTRY_TARGET, targets, target);
}

static void describe_host(struct host *host) {
    struct writer *writer = &host->writer;
    char text[64];
    snprintf(text, sizeof text, "WORLD_SIZE=%u\n", host->job->ranks);
    struct process process = {.pid = 100,
                              .rank = (int32_t)host->rank,
                              .title = writer_string(writer, "train.py"),
                              .environment = writer_string(writer, text),
                              .used_cuda = 1,
                              .tracing = TRACING_FINISHED,
                              .ending = PROCESS_EXITED,
                              .start = on_clock(host, -SECOND),
                              .end = on_clock(host, *VEC_LAST(&host->job->ends) + MILLISECOND)};
    WRITER_ADD(writer, ENTRY_PROCESS, processes, process);
    WRITER_ADD(writer, ENTRY_EXIT, exits, (struct exit_status){1, 0});
    WRITER_ADD(writer, ENTRY_THREAD, threads, (struct thread){1, 100, 0});
    snprintf(text, sizeof text, "GPU-%08x-0000-0000-0000-000000000000", host->rank);
    struct device device = {process.rank, 0, writer_string(writer, "Simulated A100"),
                            writer_string(writer, text)};
    WRITER_ADD(writer, ENTRY_DEVICE, devices, device);
    WRITER_ADD(writer, ENTRY_STREAM, streams, (struct stream){1, 1, 7});
    add_target(writer, "/job/train.log");
    add_target(writer, "/job/model.ckpt");
}

static bool write_host(const struct job *job, uint32_t rank) {
    struct host host = {.job = job, .rank = rank};
    struct file_header header = {.version = FILE_VERSION,
                                 .start_realtime = (1800000000 + noise(2, rank, 100)) * SECOND,
                                 .start_monotonic = on_clock(&host, -SECOND),
                                 .job = "gpuwhy-generated"};
    memcpy(header.magic, FILE_MAGIC, sizeof header.magic);
    snprintf(header.host, sizeof header.host, "node%u", rank);
    header.checksum = file_header_checksum(&header);
    char *folder = join_path(job->folder, header.host);
    char *path = join_path(folder, EVENTS_FILE);
    int fd = mkdir(folder, 0700) == 0 ? open(path, O_WRONLY | O_CREAT | O_EXCL, 0600) : -1;
    if (fd < 0) {
        perror(path);
    } else {
        writer_init_with_header(&host.writer, &header);
        writer_set_file(&host.writer, fd);
        describe_host(&host);
        for (uint32_t step = 0; step < job->steps; step++)
            add_step(&host, step);
        writer_finish(&host.writer);
        writer_free(&host.writer);
        final_report_write(&(struct folder){folder, folder, true}, 0, NULL);
    }
    free(path);
    free(folder);
    return fd >= 0;
}

static uint32_t number(const char *text) {
    return (uint32_t)strtoul(text, NULL, 10);
}

int main(int argc, char **argv) {
    if (argc < 6 || !number(argv[2]) || (argc > 6 && !number(argv[6]))) {
        fputs("Usage: generate FOLDER RANKS STEPS FAULT LATE_RANK [GROUP_SIZE]\n", stderr);
        return 2;
    }
    struct job job = {argv[1], number(argv[2]), number(argv[3]),
                      argv[4], number(argv[5]), argc > 6 ? number(argv[6]) : 1,
                      {0}};
    plan(&job);
    bool is_written = true;
    for (uint32_t rank = 0; is_written && rank < job.ranks; rank++)
        is_written = write_host(&job, rank);
    VEC_FREE(&job.ends);
    return !is_written;
}
