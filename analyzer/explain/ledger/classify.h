/* Decides the cause of an account's time. */
#pragma once

#include "explain/code/line_roles.h"
#include "explain/steps/accounts.h"
#include "model/phases.h"

/* The part of an account that has one cause and one site. */
struct share {
    uint32_t account;
    struct amount amount;
    enum cause cause;
    enum cause purpose; /* of the line of a copy, sync or collection, which it is a by-product of */
    enum phase_kind phase;
    enum loading loading;
    enum library library;
    uint32_t sample; /* the sampled stack that it stands for, or 0 */
    uint32_t stack;  /* that the site is from */
    uint32_t site;   /* a frame, or 0 */
    uint32_t label;  /* the frame of an operator, range or call, or 0 */
    uint32_t entry;  /* the user's line that called the library, where the site lies beyond it */
    bool lacks_core;
    bool launches; /* its line does */
    bool fetches;  /* inside a library loader's call for a batch */
    bool inferred; /* from the calls on either side, for want of samples */
};

static inline uint32_t share_place(const struct share *share) {
    return share->site ? share->site : share->label;
}

typedef VEC(struct share) share_list;

/* Appends the shares of each account with time in it, in account order. An account with samples is
 * split in their proportions. Its shares sum to it exactly, less tracing's own part. The part
 * `crowding` of the training thread's CPU time goes to `host_wait`. */
void classify_totals(const struct line_roles *line_roles, const struct accounts *accounts,
                     const totals *recorded, share_list *shares, double crowding);

share_list classify_between(const struct line_roles *line_roles, const struct accounts *accounts,
                            const totals *earlier, const totals *later, double crowding);

/* The frame that stands for a stack in a report, or 0. */
uint32_t classify_site(const struct stack_role_table *roles, uint32_t stack);
