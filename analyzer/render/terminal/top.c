#include "render/terminal/top.h"

#include "diagnose/cause_labels.h"
#include "text/language.h"
#include "text/paragraph.h"

#define BAR_WIDTH_MAX 20U
/* Of the rest of a row. On a narrow terminal, the bar gives way to the line that is to blame. */
#define ROW_TEXT_WIDTH 60U
#define CAUSE_WIDTH 23
#define FIGURE_WIDTH 8
#define PERCENT_WIDTH 5
#define ROW_SHARE 0.002
#define CAUSES_IN_A_LINE 3
/* Another GPU is shown in full only if it is this much idler, or it would change every second. */
#define NOTABLY_IDLER 0.03
/* Figures always trail by a second or two. */
#define AGE_WORTH_A_WORD (5 * SECOND)

struct member {
    const struct live_host *host;
    const struct live_device *live;
    double urgency;
    size_t order;
};

typedef VEC(struct member) member_list;

static const struct period_summary *period_of(const struct member *member) {
    return report_period(&member->live->device);
}

static struct label share_label(const struct member *member, int64_t ns) {
    return percent_label((double)ns, (double)period_of(member)->window_ns);
}

static bool is_waiting(const struct member *member) {
    return member->live->state == LIVE_PAUSED || member->live->state == LIVE_UNFINISHED;
}

static bool has_figures(const struct member *member) {
    return member->host->state != HOST_QUIET && !is_waiting(member) &&
           live_has_figures(member->live);
}

/* Where one rank has stopped, the others have unfinished work: they wait for it. */
static double urgency_of(const struct member *member) {
    if (is_waiting(member))
        return member->live->state == LIVE_PAUSED ? 3 : 2;
    const struct period_summary *period = period_of(member);
    return has_figures(member) ? (double)period->idle_ns / (double)period->window_ns : -1;
}

DEFINE_ORDER(compare_ranks, struct member,
             COMPARE(a->live->device.rank, b->live->device.rank) ?: COMPARE(a->order, b->order))
DEFINE_ORDER(compare_urgency, struct member, COMPARE(b->urgency, a->urgency) ?: compare_ranks(a, b))

static member_list list_members(const live_job *job) {
    member_list members = {0};
    VEC_EACH (host, job) {
        VEC_EACH (live, &host->devices) {
            struct member member = {.host = host, .live = live, .order = members.count};
            member.urgency = urgency_of(&member);
            VEC_PUSH(&members, member);
        }
    }
    VEC_SORT(&members, compare_ranks);
    return members;
}

/* Empty while it is being recorded. */
static struct label host_state_label(const struct live_host *host) {
    static const char *const SENTENCES[] = {
        [HOST_QUIET] = TR_LATER("The recording has not grown for %s, so there are no figures."),
        [HOST_ENDED] = TR_LATER("The job ended %s ago. These are its last figures."),
        [HOST_DIED] = TR_LATER("Recording was cut off %s ago. These are its last figures."),
        [HOST_DAMAGED] = TR_LATER("The recording is damaged. These are its last sound figures.")};
    struct label label = {""};
    if (host->state == HOST_ENDED && host->quiet_ns < AGE_WORTH_A_WORD)
        label = format_label("%s", tr("The job has ended. These are its last figures."));
    else if (host->state != HOST_RECORDING)
        label =
            format_label(tr(SENTENCES[host->state]), duration_label((double)host->quiet_ns).text);
    return label;
}

/* Empty while the device works. */
static struct label state_label(const struct member *member) {
    static const char *const SENTENCES[LIVE_STATE_COUNT] = {
        [LIVE_PAUSED] = TR_LATER("The GPU has had no work for %s."),
        [LIVE_UNFINISHED] = TR_LATER("The GPU has had unfinished work for %s."),
        [LIVE_BETWEEN_CELLS] = TR_LATER("No cell is using the GPU."),
        [LIVE_BETWEEN_WINDOWS] = TR_LATER("The GPU is not traced until the next window."),
        [LIVE_UNSEEN] = TR_LATER("The GPU's work is not on record just now."),
        [LIVE_ENDED] = TR_LATER("The process has ended. These are its last figures.")};
    const struct live_device *live = member->live;
    struct label label = host_state_label(member->host);
    if (!label.text[0] && SENTENCES[live->state])
        label =
            format_label(tr(SENTENCES[live->state]), duration_label((double)live->waited_ns).text);
    else if (!label.text[0] && !has_figures(member))
        label = format_label("%s", tr("Too little GPU work is on record for figures."));
    return label;
}

/* Empty if it is not known. */
static struct label thread_place_label(const struct member *member) {
    const struct stuck_thread *thread = &member->live->driver;
    struct label label = {""};
    struct label site = site_label(thread->site.file ? thread->site : thread->innermost);
    if (!thread->tid || member->host->state != HOST_RECORDING)
        return label;
    if (thread->kind && site.text[0])
        label = format_label(tr("Its thread is in %.60s at %.200s."), stuck_call_name(thread),
                             site.text);
    else if (thread->kind)
        label = format_label(tr("Its thread is in %.60s."), stuck_call_name(thread));
    else if (site.text[0])
        label = format_label(thread->is_last_seen ? tr("Its thread was last seen at %.200s.")
                                                  : tr("Its thread is at %.200s."),
                             site.text);
    return label;
}

struct row {
    int64_t ns;
    const char *label;
    struct site site;
    enum tone tone;
};

typedef VEC(struct row) row_list;

DEFINE_ORDER(compare_rows, struct row, COMPARE(b->ns, a->ns))

/* The largest first. */
static row_list list_rows(const struct member *member, bool with_busy_time) {
    const struct device_report *device = &member->live->device;
    const struct period_summary *period = period_of(member);
    row_list rows = {0};
    if (with_busy_time) {
        VEC_PUSH(&rows, (struct row){period->busy_ns - period->exchange_ns, tr("GPU working"),
                                     .tone = TONE_GOOD});
        VEC_PUSH(&rows, (struct row){.ns = period->exchange_ns, tr("only collectives")});
    }
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        VEC_PUSH(&rows, (struct row){period->causes[cause], cause_label(device, cause),
                                     cause_site(device, cause), TONE_BAD});
    VEC_KEEP_IF(row, &rows, (double)row->ns >= ROW_SHARE * (double)period->window_ns);
    VEC_SORT(&rows, compare_rows);
    return rows;
}

static void draw_rows(screenful *lines, const struct member *member, size_t columns) {
    int bar_width = (int)MIN(columns - MIN(columns, ROW_TEXT_WIDTH), BAR_WIDTH_MAX);
    double steps = report_steps(&member->live->device);
    AUTO_FREE row_list rows = list_rows(member, true);
    VEC_EACH (row, &rows)
        screenful_add(
            lines, row->tone, "%s %s  %s  %s %s",
            padded_label(duration_label((double)row->ns / steps).text, -FIGURE_WIDTH).text,
            padded_label(share_label(member, row->ns).text, -PERCENT_WIDTH).text,
            padded_label(
                bar_label((double)row->ns / (double)period_of(member)->window_ns, bar_width).text,
                bar_width)
                .text,
            padded_label(row->label, CAUSE_WIDTH).text, site_label(row->site).text);
}

static struct label headline_label(const struct member *member) {
    const struct device_report *device = &member->live->device;
    const char *format = !device->has_steps              ? tr("GPU idle %s. No repeating steps.")
                         : device->basis == BASIS_REPEAT ? tr("GPU idle %s. Each repeat takes %s.")
                                                         : tr("GPU idle %s. Each step takes %s.");
    return format_label(format, share_label(member, period_of(member)->idle_ns).text,
                        duration_label(report_step_ns(device)).text);
}

static void draw_caveats(screenful *lines, const struct member *member) {
    const struct live_device *live = member->live;
    struct label length = duration_label((double)period_of(member)->window_ns);
    if (live->age_ns >= AGE_WORTH_A_WORD)
        screenful_add(lines, TONE_PLAIN, tr("Measured over %s, up to %s ago."), length.text,
                      duration_label((double)live->age_ns).text);
    else
        screenful_add(lines, TONE_PLAIN, tr("Measured over the last %s."), length.text);
    if (live->missing_ns)
        screenful_add(lines, TONE_PLAIN, tr("That leaves out %s in which records are missing."),
                      duration_label((double)live->missing_ns).text);
    if (live->device.is_estimated)
        screenful_add(lines, TONE_PLAIN, "%s",
                      live->device.doubt ? tr("Without CUPTI, the idle time is only a lower bound.")
                                         : tr("Without CUPTI, the idle time is only an estimate."));
    if (period_of(member)->exchange_ns)
        screenful_add(lines, TONE_PLAIN, "%s",
                      tr("Time in collectives counts as busy, but may be a wait for other ranks."));
}

static void draw_device(screenful *lines, const struct member *member, size_t columns) {
    const struct device_report *device = &member->live->device;
    screenful_add(lines, TONE_PLAIN, "%s (%s)", device->name[0] ? device->name : "GPU",
                  device_label(device).text);
    screenful_add(lines, TONE_PLAIN, " ");
    struct label state = state_label(member);
    struct label thread_place = thread_place_label(member);
    if (state.text[0])
        screenful_add(lines, TONE_STRONG, "%s", state.text);
    if (thread_place.text[0])
        screenful_add(lines, TONE_PLAIN, "%s", thread_place.text);
    if (!has_figures(member) && member->host->state >= HOST_ENDED)
        screenful_add(lines, TONE_PLAIN, "%s", tr("Too little GPU work is on record for figures."));
    if (!has_figures(member))
        return;
    screenful_add(lines, TONE_STRONG, "%s", headline_label(member).text);
    draw_rows(lines, member, columns);
    draw_caveats(lines, member);
}

static struct label short_name_label(const struct member *member) {
    struct device_report device = member->live->device;
    device.card.gpu = NULL;
    return device_label(&device);
}

static void draw_table_row(screenful *lines, const struct member *member, int name_width) {
    const struct device_report *device = &member->live->device;
    struct label name = padded_label(short_name_label(member).text, name_width);
    bool is_over = member->host->state >= HOST_ENDED;
    if (!has_figures(member) || (member->live->state == LIVE_ENDED && !is_over)) {
        screenful_add(lines, is_waiting(member) ? TONE_BAD : TONE_PLAIN, "%s  %s", name.text,
                      member->live->state == LIVE_ENDED ? tr("The process has ended.")
                                                        : state_label(member).text);
        return;
    }
    const struct period_summary *period = period_of(member);
    AUTO_FREE row_list causes = list_rows(member, false);
    struct label step = duration_label(report_step_ns(device));
    screenful_add(lines, TONE_PLAIN, "%s %s %s %s  %s", name.text,
                  padded_label(device->has_steps ? step.text : "-", -FIGURE_WIDTH).text,
                  padded_label(share_label(member, period->idle_ns).text, -FIGURE_WIDTH).text,
                  padded_label(share_label(member, period->exchange_ns).text, -12).text,
                  causes.count ? causes.items->label : "");
}

static void draw_table(screenful *lines, member_list *members, size_t rows) {
    size_t room = rows - MIN(rows, lines->count + 2);
    size_t shown = members->count <= room ? members->count : room - (room > 0);
    if (shown < members->count)
        VEC_SORT(members, compare_urgency);
    int name_width = 0;
    for (size_t i = 0; i < shown; i++) {
        struct label name = short_name_label(&members->items[i]);
        name_width = MAX(name_width, (int)width_of(name.text, strlen(name.text)));
    }
    screenful_add(lines, TONE_PLAIN, " ");
    screenful_add(lines, TONE_STRONG, "%s %s %s %s  %s", padded_label("GPU", name_width).text,
                  padded_label(tr("Step"), -FIGURE_WIDTH).text,
                  padded_label(tr("Idle"), -FIGURE_WIDTH).text,
                  padded_label(tr("Collectives"), -12).text, tr("Largest cause"));
    for (size_t i = 0; i < shown; i++)
        draw_table_row(lines, &members->items[i], name_width);
    if (shown < members->count)
        screenful_add(lines, TONE_PLAIN, tr("GPUs that do not fit here, and are no idler: %zu"),
                      members->count - shown);
}

static const char *no_work_sentence(const live_job *job) {
    VEC_EACH (host, job)
        if (host->state < HOST_ENDED)
            return tr("No GPU work is on record yet.");
    return tr("The recording has ended, with no GPU work on record.");
}

void top_draw(screenful *lines, const live_job *job, size_t rows, size_t columns) {
    AUTO_FREE member_list members = list_members(job);
    const struct member *chosen = members.items;
    VEC_EACH (member, &members)
        chosen = member->urgency > chosen->urgency + NOTABLY_IDLER ? member : chosen;
    const struct live_host *host = members.count ? chosen->host : job->items;
    screenful_add(lines, TONE_PLAIN, tr("gpuwhy top: %s on %s, %s into the job"),
                  host->title[0] ? host->title : tr("a job"), host->name,
                  duration_label((double)host->running_ns).text);
    if (members.count)
        draw_device(lines, chosen, columns);
    else
        screenful_add(lines, TONE_STRONG, "%s",
                      host->state == HOST_QUIET ? host_state_label(host).text
                                                : no_work_sentence(job));
    if (members.count && starts_with(chosen->live->device.name, "Simulated"))
        screenful_add(lines, TONE_PLAIN, "%s", tr("These figures are from a simulated GPU."));
    if (members.count > 1)
        draw_table(lines, &members, rows);
}

/* "logging 40% (train.py:7), syncs 3.0%", as a new text. */
static char *list_causes(const struct member *member) {
    AUTO_FREE row_list rows = list_rows(member, false);
    char *list = format_text("%s", "");
    for (size_t i = 0; i < MIN(rows.count, CAUSES_IN_A_LINE); i++) {
        struct label site = site_label(rows.items[i].site);
        replace_text(&list, format_text(site.text[0] ? "%s%s%s %s (%s)" : "%s%s%s %s", list,
                                        i ? ", " : "", rows.items[i].label,
                                        share_label(member, rows.items[i].ns).text, site.text));
    }
    return list;
}

void top_draw_briefly(screenful *lines, const live_job *job) {
    AUTO_FREE member_list members = list_members(job);
    if (!members.count)
        screenful_add(lines, TONE_PLAIN, "%s", no_work_sentence(job));
    VEC_EACH (member, &members) {
        struct label time = duration_label((double)member->host->running_ns);
        struct label name = short_name_label(member);
        struct label state = state_label(member);
        if (state.text[0]) {
            screenful_add(lines, TONE_PLAIN, "[%s] %s: %s %s", time.text, name.text, state.text,
                          thread_place_label(member).text);
        }
        if (!has_figures(member) || (state.text[0] && member->host->state == HOST_RECORDING))
            continue;
        AUTO_FREE char *causes = list_causes(member);
        struct label age = {""};
        if (member->live->age_ns >= AGE_WORTH_A_WORD)
            age = format_label(tr("(As of %s ago) "),
                               duration_label((double)member->live->age_ns).text);
        screenful_add(lines, TONE_PLAIN, "[%s] %s: %s%s%s %s", time.text, name.text, age.text,
                      member->live->device.is_estimated ? tr("(Estimated) ") : "",
                      headline_label(member).text, causes);
    }
}
