#include "explain/measure/period_totals.h"

#include "model/events.h"

static void add_work(struct period_summary *summary, const struct account *account,
                     struct amount amount) {
    if (account->work_kind == WORK_KERNEL)
        amount_add(&summary->kernels, amount);
    summary->graphs += account->work_kind == WORK_GRAPH ? amount.count : 0;
    summary->collective_ns += account->flags & ACCOUNT_COLLECTIVE ? amount.ns : 0;
    summary->collectives += account->flags & ACCOUNT_COLLECTIVE ? amount.count : 0;
    if (!is_transfer(account->work_kind))
        return;
    struct traffic *traffic =
        account->work_kind == WORK_UPLOAD ? &summary->uploads : &summary->downloads;
    amount_add(&traffic->all, amount);
    traffic->pageable_bytes += account->flags & ACCOUNT_PAGEABLE ? amount.bytes : 0;
    traffic->small_copies += account->flags & ACCOUNT_SMALL_COPY ? amount.count : 0;
    traffic->memory_is_unknown |= (account->flags & ACCOUNT_MEMORY_UNKNOWN) != 0;
}

static void add_to_phase(struct period_summary *summary, const struct account *account,
                         const struct share *share) {
    int64_t ns = share->phase == PHASE_TRAINING ? 0 : share->amount.ns;
    phase_figures_add(&summary->phases[share->phase],
                      (struct phase_figures){
                          .ns = account->role == ROLE_BUSY || account->role == ROLE_IDLE ? ns : 0,
                          .busy_ns = account->role == ROLE_BUSY ? ns : 0,
                          .steps = account->role == ROLE_STEPS ? share->amount.count : 0,
                          .passes = account->role == ROLE_PASSES ? share->amount.count : 0,
                          .own_ns = account->role == ROLE_OWN ? share->amount.ns : 0});
}

void period_add(struct period_summary *summary, const struct classified *classified) {
    VEC_EACH (share, classified->shares) {
        const struct account *account = account_of(classified, share);
        add_to_phase(summary, account, share);
        if (account->role == ROLE_BUSY) {
            summary->busy_ns += share->amount.ns;
            summary->exchange_ns += account->flags & ACCOUNT_COLLECTIVE ? share->amount.ns : 0;
        } else if (account->role == ROLE_IDLE) {
            summary->idle_ns += share->amount.ns;
            summary->causes[share->cause] += share->amount.ns;
            summary->hole_ns += account->activity == ACTIVITY_HOLE ? share->amount.ns : 0;
            if (account->activity == ACTIVITY_COPY_IN_FLIGHT)
                (account->work_kind == WORK_UPLOAD ? &summary->uploads : &summary->downloads)
                    ->alone_ns += share->amount.ns;
            summary->queued_ns += account->activity == ACTIVITY_QUEUED ? share->amount.ns : 0;
        } else if (account->role == ROLE_WORK) {
            add_work(summary, account, share->amount);
        }
        summary->own_ns += account->role == ROLE_OWN ? share->amount.ns : 0;
        summary->scaled_ns += account->role == ROLE_SCALED ? share->amount.ns : 0;
    }
    summary->window_ns = summary->busy_ns + summary->idle_ns;
}

struct period_summary period_between(const struct line_roles *line_roles,
                                     const struct accounts *accounts, const totals *earlier,
                                     const totals *later, double crowding) {
    AUTO_FREE share_list shares = classify_between(line_roles, accounts, earlier, later, crowding);
    struct period_summary summary = {0};
    period_add(&summary, &(struct classified){line_roles->roles, accounts, &shares,
                                              line_roles->groups, NULL});
    return summary;
}
