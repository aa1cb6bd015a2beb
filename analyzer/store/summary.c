#include "store/summary.h"

struct copy {
    const struct catalog *from;
    struct writer writer;
    VEC(uint32_t) processes; /* their new numbers, or 0 */
};

static uint32_t copy_string(struct copy *copy, uint32_t string) {
    return string ? writer_string(&copy->writer, catalog_text(copy->from, string)) : 0;
}

static void copy_frame(void *context, uint32_t *id) {
    struct copy *copy = context;
    struct frame frame = copy->from->frames.items[*id];
    frame.file = copy_string(copy, frame.file);
    frame.function = copy_string(copy, frame.function);
    frame.module = copy_string(copy, frame.module);
    *id = *id ? writer_frame(&copy->writer, frame) : 0;
}

/* The job's first process and those that used CUDA. Returns the events that the others lost. */
static uint64_t copy_processes(struct copy *copy) {
    const struct catalog *from = copy->from;
    struct writer *writer = &copy->writer;
    uint64_t lost = 0;
    VEC_EXTEND(&copy->processes, from->processes.count);
    for (uint32_t id = 1; id < from->processes.count; id++) {
        struct process process = from->processes.items[id];
        if (!process.used_cuda && process.pid != from->processes.items[1].pid) {
            lost += process.lost_events;
            continue;
        }
        process.title = copy_string(copy, process.title);
        process.environment = copy_string(copy, process.environment);
        uint32_t added = copy->processes.items[id] =
            WRITER_ADD(writer, ENTRY_PROCESS, processes, process);
        uint32_t versions = writer_string(writer, catalog_versions(from, id));
        WRITER_ADD(writer, ENTRY_SOFTWARE, software, (struct software){added, versions});
        int status = catalog_exit_status(from, id);
        if (status >= 0)
            WRITER_ADD(writer, ENTRY_EXIT, exits, (struct exit_status){added, (uint32_t)status});
    }
    return lost;
}

static void copy_devices_and_facts(struct copy *copy) {
    const struct catalog *from = copy->from;
    for (size_t id = 1; id < from->devices.count; id++) {
        struct device device = from->devices.items[id];
        device.name = copy_string(copy, device.name);
        device.uuid = copy_string(copy, device.uuid);
        WRITER_ADD(&copy->writer, ENTRY_DEVICE, devices, device);
    }
    for (size_t id = 1; id < from->facts.count; id++) {
        struct facts facts = from->facts.items[id];
        if (facts.process && !copy->processes.items[facts.process])
            continue;
        facts.process = copy->processes.items[facts.process];
        facts.lines = copy_string(copy, facts.lines);
        WRITER_ADD(&copy->writer, ENTRY_FACTS, facts, facts);
    }
}

int summary_write(int fd, const struct file_header *header, const struct catalog *catalog,
                  struct history *history, const struct unseen *unseen, size_t unseen_count,
                  const char *further) {
    struct copy copy = {.from = catalog};
    struct writer *writer = &copy.writer;
    writer_init_with_header(writer, header);
    writer_set_file(writer, fd);
    history->lost_events += copy_processes(&copy);
    copy_devices_and_facts(&copy);
    AUTO_FREE char *mark = format_text(SUMMARY_FACT "=%s\n", further);
    uint32_t lines = writer_string(writer, mark);
    WRITER_ADD(writer, ENTRY_FACTS, facts, (struct facts){.lines = lines});
    VEC_EACH (digest, &history->digests) {
        digest->process = copy.processes.items[digest->process];
        digest->thread = 0;
        digest_visit_frames(digest, copy_frame, &copy);
    }
    writer->catalog.history = *history;
    *history = (struct history){0};
    writer_define(writer, ENTRY_HISTORY, 0);
    for (size_t i = 0; i < unseen_count; i++) {
        struct event event = {.type = EVENT_UNSEEN, .unseen = unseen[i]};
        event.unseen.process = copy.processes.items[unseen[i].process];
        writer_event(writer, &event);
    }
    writer_finish(writer);
    int error = writer->error;
    writer_free(writer);
    VEC_FREE(&copy.processes);
    return error;
}
