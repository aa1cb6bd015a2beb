/* The things that events refer to by number. In each table, entry 0 means "none". */
#pragma once

#include "format.h"
#include "model/history.h"

/* Only imported traces have the kinds after the first. */
enum frame_kind {
    FRAME_IS_CODE,
    FRAME_IS_TRACED_LINE,     /* Python, perhaps with its folder in sys.path left out */
    FRAME_IS_TRACED_FUNCTION, /* likewise, and the line is the function's, not the statement's */
    /* These have a name, in `function`, and nothing else. */
    FRAME_IS_RANGE,
    FRAME_IS_OPERATOR,
    FRAME_IS_BUILT_IN,
    FRAME_IS_CALL,
    FRAME_IS_OVERHEAD,
};

struct frame {
    uint32_t file;
    uint32_t function;
    uint32_t line;   /* 0 when unknown */
    uint32_t module; /* the ELF file of a native frame; 0 for Python */
    uint32_t kind;
};

static inline bool frame_is_label(const struct frame *frame) {
    return frame->kind >= FRAME_IS_RANGE;
}

/* Stacks form a tree: each is a frame called from a shorter stack. */
struct stack {
    uint32_t caller;
    uint32_t frame;
};

enum target_kind {
    TARGET_OTHER = 0,
    TARGET_FILE = 1,
    TARGET_TERMINAL = 2,
    TARGET_PIPE = 3,
    TARGET_SOCKET = 4,
};

/* What a descriptor refers to. All pipes share one, as do all sockets. */
struct target {
    uint32_t kind;
    uint32_t path;
    uint32_t folder;
};

/* A filesystem that holds some target. */
struct mount {
    uint32_t path;
    uint32_t type;
};

/* What a process has loaded, as NAME=version lines. A later entry outdates an earlier one. */
struct software {
    uint32_t process;
    uint32_t versions;
};

enum process_end {
    PROCESS_RUNNING = 0,
    PROCESS_EXITED = 1,
    PROCESS_KILLED = 2,
    PROCESS_REPLACED = 3, /* by exec */
};

struct process {
    uint32_t pid;
    uint32_t parent_pid;
    int32_t rank; /* -1 for none */
    uint32_t title;
    uint32_t environment;
    uint32_t python_support;
    uint32_t sampling_denied;
    uint32_t used_cuda;
    uint32_t tracing;
    int32_t tracing_error;
    uint32_t ending;
    int64_t start;
    int64_t end;
    /* If it ended without a last flush: the time after which its device records may be missing. */
    int64_t traced_until;
    uint64_t lost_events; /* those that no loss event counts */
};

/* How a process ended, if known, as `wait` would say. A later entry outdates an earlier. */
struct exit_status {
    uint32_t process;
    uint32_t status;
};

/* NAME=value lines about a process, a device or, with neither, the host. Later ones outdate
 * earlier. */
struct facts {
    uint32_t process;
    uint32_t device;
    uint32_t lines;
};

#define FACT_MISSED_PROCESSES "missed_processes"
#define FACT_CUPTI_VERSION "cupti_version"
/* In nanoseconds, plus one: what tracing adds to each of the host's launches. */
#define FACT_LAUNCH_COST "launch_cost"
#define FACT_ESTIMATED_FROM "estimated_from"

/* Past this many, the numbers of threads that have ended are used again. */
#define THREAD_NUMBERS_MAX (1U << 15)

struct thread {
    uint32_t process;
    uint32_t tid;
    uint32_t name;
};

struct device {
    int32_t rank;
    uint32_t index;
    uint32_t name;
    uint32_t uuid;
};

struct stream {
    uint32_t device;
    uint32_t process;
    uint32_t number;
};

/* What a report says of a trace format's limits, in English. All but the first two may be NULL. */
struct format_notes {
    const char *limits;
    const char *how_to_capture_work;
    const char *without_stacks;
    const char *without_lines; /* though it has functions */
    const char *without_ranges;
    const char *without_os_calls;
};

/* What an imported trace holds, and so what it can show. */
struct provenance {
    const struct format_notes *notes; /* NULL for a recording */
    bool is_warm;                     /* nothing in it says that CUDA was still starting */
    bool may_lack_work;               /* the file ends, or is damaged, among its device records */
    bool has_lines;
    bool has_functions;
    bool has_ranges;
    bool has_os_calls;
    uint64_t unusable_records;
    uint32_t complaint; /* the profiler's own, about its capture of CUDA */
};

struct catalog {
    struct provenance provenance;
    text_list strings;
    VEC(struct frame) frames;
    VEC(struct stack) stacks;
    VEC(struct target) targets;
    VEC(struct process) processes;
    VEC(struct thread) threads;
    VEC(struct device) devices;
    VEC(struct stream) streams;
    VEC(struct mount) mounts;
    VEC(struct software) software;
    VEC(struct exit_status) exits;
    VEC(struct facts) facts;
    struct history history;
    int64_t began_at; /* by the wall clock; 0 if that is not known */
    uint64_t definitions_read;
};

void catalog_init(struct catalog *catalog);
void catalog_free(struct catalog *catalog);

/* The type of the filesystem that a folder is on, or NULL. */
const char *catalog_filesystem(const struct catalog *catalog, const char *folder);

/* Empty if none were recorded. */
const char *catalog_versions(const struct catalog *catalog, uint32_t process);

/* The value, which ends at a newline or with the text; NULL if there is none. */
const char *catalog_fact(const struct catalog *catalog, uint32_t process, uint32_t device,
                         const char *name);

/* Whether a later run has taken the same rank's place on the same GPU. */
bool catalog_is_superseded(const struct catalog *catalog, uint32_t device);

/* Of the first process, or of what that last became by exec. */
const char *catalog_job_title(const struct catalog *catalog);

static inline bool devices_are_alike(const struct device *a, const struct device *b) {
    return a->uuid && a->uuid == b->uuid && a->rank == b->rank;
}

/* A fact about a process, or with 0 the host, that is a number; 0 if there is none. */
int64_t catalog_number(const struct catalog *catalog, uint32_t process, const char *name);

/* -1 if it was not recorded. */
int catalog_exit_status(const struct catalog *catalog, uint32_t process);

/* Whether a process used CUDA with no CUPTI, so that its work is estimated from its calls. */
static inline bool process_is_estimated(const struct process *process) {
    return process->tracing >= TRACING_NO_LIBRARY && process->tracing != TRACING_GAVE_WAY;
}

/* The same, or it has given CUPTI up. */
static inline bool process_ends_estimated(const struct process *process) {
    return process->tracing >= TRACING_NO_LIBRARY;
}

static inline const char *catalog_text(const struct catalog *catalog, uint32_t string) {
    return catalog->strings.items[string];
}

static inline bool catalog_is_imported(const struct catalog *catalog) {
    return catalog->provenance.notes != NULL;
}

/* When the first process started, or `otherwise` if none was recorded. */
static inline int64_t catalog_job_start(const struct catalog *catalog, int64_t otherwise) {
    return catalog->processes.count > 1 ? catalog->processes.items[1].start : otherwise;
}
