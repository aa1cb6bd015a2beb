/* One stretch of the kept events as rows of slices, with the causes of each gap and its chain of
 * blame. */
#pragma once

#include "explain/timeline/choose_excerpts.h"
#include "explain/timeline/gap_labels.h"

#define CHAIN_LINKS_MAX 7U
#define LINK_ACTIONS 3U
/* A sample says nothing of a time further from it than this. */
#define SAMPLE_REACH (30 * MILLISECOND)

enum action_kind {
    ACTION_WORK,    /* on the device; `detail` is a work kind */
    ACTION_CALL,    /* `detail` is a call kind */
    ACTION_CODE,    /* sampled, or in an imported trace's scope */
    ACTION_BETWEEN, /* two calls, with nothing to say what; the site is the second's */
};

/* A new field must be added to the hash in excerpt_action. */
struct action {
    uint32_t name;
    uint32_t target;
    uint32_t site; /* a frame, as is the next */
    uint32_t innermost;
    uint8_t kind;
    uint8_t detail;
    bool is_estimated;
};

/* With a count over 1, it stands for that many brief ones, and is named for the longest. */
struct segment {
    int64_t start;
    int64_t end;
    int64_t ns;
    uint32_t count;
    uint32_t action; /* in the row of gaps, an index into those */
};

typedef VEC(struct segment) segment_list;

enum row_role { ROW_OF_STREAM, ROW_OF_TRAINER, ROW_OF_HELPER, ROW_OF_WORKER };

struct excerpt_row {
    enum row_role role;
    uint32_t id; /* a stream or a thread; 0 for all further streams */
    segment_list slices;
};

struct chain_link {
    uint32_t row;
    int64_t ns;
    struct {
        uint32_t action;
        int64_t ns;
    } actions[LINK_ACTIONS]; /* largest first, then zeroes */
};

struct excerpt_gap {
    struct gap_label label;
    uint32_t work; /* the action that ends it, or the copy that fills it; 0 if that is not known */
    bool is_copy;
    int64_t queued_ns; /* its last part, after that work was submitted */
    uint32_t first_link;
    uint32_t link_count;
};

struct excerpt {
    struct excerpt_span span;
    int64_t resolution; /* briefer slices may have been merged or left out; 0 if none was */
    size_t threads_left_out;
    segment_list idle;
    VEC(struct excerpt_gap) gaps;
    VEC(struct chain_link) links;
    VEC(struct excerpt_row) rows;
};

typedef VEC(struct host_event) host_event_list;

/* What the excerpts of one device share. Action 0 means "none". */
struct excerpt_builder {
    const struct kept_events *kept;
    const struct analysis *concluded;
    uint32_t device;
    struct gap_labels labels;
    VEC(struct action) actions;
    struct map index;
};

struct excerpt_builder excerpt_builder_open(const struct kept_events *kept,
                                            const struct analysis *concluded, uint32_t device);
void excerpt_builder_free(struct excerpt_builder *builder);
void excerpt_free(struct excerpt *excerpt);

/* The action's number, which is added if it is new. */
uint32_t excerpt_action(struct excerpt_builder *builder, struct action action, uint32_t stack);
uint32_t excerpt_work_action(struct excerpt_builder *builder, const struct kept_work *work);
