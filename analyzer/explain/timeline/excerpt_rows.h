/* One stretch of a reel as rows of slices, with the causes of each gap and its chain of blame. */
#pragma once

#include "explain/timeline/gap_labels.h"
#include "explain/timeline/choose_excerpts.h"

#define CHAIN_LINKS_MAX 7U
#define LINK_DOINGS 3U
/* A sample says nothing of a time further from it than this. */
#define SAMPLE_REACH (30 * MILLISECOND)

enum doing_kind {
    DOING_WORK,    /* on the device; `detail` is a work kind */
    DOING_CALL,    /* `detail` is a call kind */
    DOING_CODE,    /* sampled, or in an imported trace's scope */
    DOING_BETWEEN, /* two calls, with nothing to say what; the site is the second's */
};

/* A new field must be added to the hash in clip_doing. */
struct doing {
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
    uint32_t doing; /* in the row of gaps, an index into those */
};

typedef VEC(struct segment) segment_list;

enum row_role { ROW_OF_STREAM, ROW_OF_TRAINER, ROW_OF_HELPER, ROW_OF_WORKER };

struct clip_row {
    enum row_role role;
    uint32_t id; /* a stream or a thread; 0 for all further streams */
    segment_list slices;
};

struct chain_link {
    uint32_t row;
    int64_t ns;
    struct {
        uint32_t doing;
        int64_t ns;
    } doings[LINK_DOINGS]; /* largest first, then zeroes */
};

struct clip_gap {
    struct gap_label label;
    uint32_t work; /* the doing that ends it, or the copy that fills it; 0 if that is not known */
    bool is_copy;
    int64_t queued_ns; /* its last part, after that work was submitted */
    uint32_t first_link;
    uint32_t link_count;
};

struct clip {
    struct shot shot;
    int64_t resolution; /* briefer slices may have been merged or left out; 0 if none was */
    size_t threads_left_out;
    segment_list idle;
    VEC(struct clip_gap) gaps;
    VEC(struct chain_link) links;
    VEC(struct clip_row) rows;
};

typedef VEC(struct mark) mark_list;

/* What the clips of one device share. Doing 0 means "none". */
struct studio {
    const struct reel *reel;
    const struct analysis *concluded;
    uint32_t device;
    struct gap_labels labels;
    VEC(struct doing) doings;
    struct map index;
};

struct studio studio_open(const struct reel *reel, const struct analysis *concluded,
                          uint32_t device);
void studio_free(struct studio *studio);

/* Merges brief slices until there are no more than about `slices_max`. */
struct clip clip_make(struct studio *studio, struct shot shot, size_t slices_max);
void clip_free(struct clip *clip);

/* For the files that make a clip. */
uint32_t clip_doing(struct studio *studio, struct doing doing, uint32_t stack);
uint32_t clip_work_doing(struct studio *studio, const struct reel_work *work);

/* `marks` are those within a sample's reach of the clip, by thread and then time; `hand_overs` go
 * by time. */
void clip_add_threads(struct studio *studio, struct clip *clip, const mark_list *marks,
                      const mark_list *hand_overs);
void clip_add_chain(struct clip *clip, struct clip_gap *gap, const mark_list *hand_overs,
                    uint32_t thread, int64_t from, int64_t to);
