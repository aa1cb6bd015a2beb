/* A recording cut at any byte opens, says that it is cut, and calls no missing work idle. */
#include "../fuzz/blocks.h"
#include "../fuzz/excerpt.h"
#include "../fuzz/exercise.h"
#include "check.h"
#include "store/writer.h"

#include <fcntl.h>
#include <unistd.h>

#define ORIGIN (100 * SECOND)
#define STEP (100 * MILLISECOND)
#define STEPS 30
#define STREAMS 2
#define KERNEL (STEP / STREAMS - 20 * MICROSECOND)

/* Two streams take turns at keeping the GPU busy. As with CUPTI, one's records come late, so at
 * most cuts half of the latest work is missing, and the GPU would seem to have been idle. */
static byte_list busy_job(void) {
    const char *path = scratch_file(NULL, 0);
    struct writer writer;
    writer_init(&writer, "");
    writer_set_file(&writer, open(path, O_WRONLY));
    struct process job = {
        .pid = 1, .rank = -1, .used_cuda = 1, .tracing = TRACING_ON, .start = ORIGIN - SECOND};
    uint32_t process = WRITER_ADD(&writer, ENTRY_PROCESS, processes, job);
    uint32_t thread = WRITER_ADD(&writer, ENTRY_THREAD, threads, (struct thread){process, 1, 0});
    uint32_t device = WRITER_ADD(&writer, ENTRY_DEVICE, devices, (struct device){.rank = -1});
    for (uint32_t i = 0; i < STREAMS; i++)
        WRITER_ADD(&writer, ENTRY_STREAM, streams, (struct stream){device, process, i});
    for (int first = 0; first < STEPS; first += 5) {
        for (uint32_t stream = 0; stream < STREAMS; stream++) {
            for (int step = first; step < first + 5; step++) {
                int64_t start = ORIGIN + step * STEP + stream * (STEP / STREAMS);
                uint32_t correlation = (uint32_t)step * STREAMS + stream + 1;
                struct call call = {.start = start - 2 * MICROSECOND,
                                    .end = start - MICROSECOND,
                                    .thread = thread,
                                    .correlation = correlation,
                                    .kind = CALL_LAUNCH};
                struct work work = {.start = start,
                                    .end = start + KERNEL,
                                    .stream = stream + 1,
                                    .name = writer_string(&writer, stream ? "second" : "first"),
                                    .correlation = correlation,
                                    .kind = WORK_KERNEL};
                writer_event(&writer, &(struct event){EVENT_CALL, .call = call});
                writer_event(&writer, &(struct event){EVENT_WORK, .work = work});
            }
            writer_flush(&writer);
        }
        int64_t seen_until = ORIGIN + (first + 5) * STEP - 5 * MICROSECOND;
        writer_event(&writer, &(struct event){EVENT_WATERMARK, .watermark = seen_until});
    }
    job.tracing = TRACING_FINISHED;
    job.ending = PROCESS_EXITED;
    job.end = ORIGIN + STEPS * STEP;
    writer.catalog.processes.items[process] = job;
    writer_define(&writer, ENTRY_PROCESS, process);
    writer_finish(&writer);
    writer_free(&writer);
    return read_whole_file(path);
}

static struct period_summary figures(const struct job *job) {
    const struct report *report = &job->report;
    return report->devices.count ? report->devices.items[0].whole : (struct period_summary){0};
}

/* Below this, a cut is an error. The two hundred messages that say so are not worth printing. */
static void expect_cut_headers_to_be_refused(byte_list file) {
    for (size_t size = 0; size < sizeof(struct file_header); size++) {
        struct source source;
        char *problem = source_open(&source, scratch_file(file.items, size)).problem;
        assert_non_null(problem);
        assert_non_null(strstr(problem, size ? "cut off inside its header" : "empty"));
        free(problem);
    }
}

/* Shortens `victim`, a file of the recording at `path`, from `bytes` down to `least`. Returns how
 * many different lengths of the GPU's time that showed. */
static size_t cut_down(char *path, const char *victim, size_t bytes, size_t least,
                       enum verdict whole_verdict) {
    struct job job;
    assert_true(job_open(&job, &path, 1, JOB_AS_IS));
    assert_false(job.report.incomplete);
    assert_int_equal(job.report.verdict, whole_verdict);
    struct period_summary whole = figures(&job);
    struct period_summary longer = whole;
    uint64_t longer_events = UINT64_MAX;
    size_t windows = 1;
    job_free(&job);
    for (size_t size = bytes; size-- > least;) {
        assert_int_equal(truncate(victim, (off_t)size), 0);
        assert_true(job_open(&job, &path, 1, JOB_AS_IS));
        const struct report *report = &job.report;
        struct period_summary cut = figures(&job);
        assert_true(report->incomplete);
        assert_true(report->verdict == whole_verdict || report->verdict == VERDICT_INCONCLUSIVE);
        assert_true(report->events <= longer_events && cut.window_ns <= longer.window_ns);
        assert_true(cut.busy_ns <= longer.busy_ns && cut.kernels.count <= longer.kernels.count);
        assert_true(cut.idle_ns - cut.hole_ns <= whole.idle_ns);
        if (report->events != longer_events)
            exercise_job(&job);
        windows += cut.window_ns != longer.window_ns;
        longer = cut;
        longer_events = report->events;
        job_free(&job);
    }
    return windows;
}

static size_t cut_everywhere(byte_list file, enum verdict whole_verdict) {
    expect_cut_headers_to_be_refused(file);
    char *path = scratch_file(file.items, file.count);
    size_t windows = cut_down(path, path, file.count, sizeof(struct file_header), whole_verdict);
    VEC_FREE(&file);
    return windows;
}

TEST(work_whose_records_were_still_to_come_is_never_idle_time) {
    assert_true(cut_everywhere(busy_job(), VERDICT_BUSY) >= STEPS / 5);
}

TEST(a_real_job_keeps_its_verdict_or_has_none) {
    byte_list file = excerpt_of("tests/recordings/h200-one-worker.gpuwhy");
    assert_true(cut_everywhere(file, VERDICT_STARVED) > 1);
}

TEST(so_does_one_whose_early_detail_was_dropped) {
    byte_list file = read_whole_file("tests/fuzz/seeds/capped.gpuwhy");
    assert_true(cut_everywhere(file, VERDICT_STARVED) > 1);
}

TEST(a_later_part_may_be_cut_even_inside_its_header) {
    byte_list whole = busy_job();
    byte_list contents = blocks_unpack(whole.items, whole.count);
    struct two_parts files = blocks_pack(contents.items, contents.count);
    char *path = scratch_file(files.first.items, files.first.count);
    const char *part = scratch_part(files.second.items, files.second.count);
    assert_true(cut_down(path, part, files.second.count, 0, VERDICT_BUSY) > 1);
    VEC_FREE(&whole);
    VEC_FREE(&contents);
    VEC_FREE(&files.first);
    VEC_FREE(&files.second);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(work_whose_records_were_still_to_come_is_never_idle_time),
        cmocka_unit_test(a_real_job_keeps_its_verdict_or_has_none),
        cmocka_unit_test(so_does_one_whose_early_detail_was_dropped),
        cmocka_unit_test(a_later_part_may_be_cut_even_inside_its_header),
    };
    return cmocka_run_group_tests_name("cut", tests, NULL, NULL);
}
