/* The heat map: each device's shares of its time. */
#include "describe/ranks.h"

#include "diagnose/cause_labels.h"
#include "page/sections.h"

/* The shares after the causes'. */
enum { SHARE_WORKING = CAUSE_COUNT, SHARE_IDLE, SHARE_WAITS, SHARE_HOLDS_UP, SHARE_COUNT };

/* One device; or where there are too many, a few neighbours and the highest of each share. */
struct tile {
    double shares[SHARE_COUNT];
    bool is_late;
    bool lacks_steps;
    int64_t view; /* -1 for none */
};

static void add_device(struct tile *tile, const struct device_report *device,
                       const view_list *views) {
    const struct period_summary *period = report_period(device);
    const struct exchange *exchange = &device->exchange;
    double ns[SHARE_COUNT] = {[SHARE_WORKING] = (double)(period->busy_ns - period->exchange_ns),
                              [SHARE_IDLE] = (double)period->idle_ns - exchange->host_waiting_ns,
                              [SHARE_WAITS] = exchange_waiting_ns(exchange),
                              [SHARE_HOLDS_UP] = exchange->late_ns};
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        ns[cause] = (double)period->causes[cause];
    ns[CAUSE_PEER_WAIT] -= exchange->host_waiting_ns;
    for (size_t i = 0; i < SHARE_COUNT; i++)
        tile->shares[i] = MAX(tile->shares[i], ns[i] / report_window_ns(device));
    tile->is_late |= exchange->lateness != NOT_LATE;
    tile->lacks_steps |= !device->has_steps;
    VEC_EACH (view, views)
        if (view->device == device && tile->view < 0)
            tile->view = view - views->items;
}

static void write_tile(json_writer json, const struct device_report *first, size_t count,
                       const view_list *views) {
    struct tile tile = {.view = -1};
    for (size_t i = 0; i < count; i++)
        add_device(&tile, first + i, views);
    JSON_OBJECT(json, NULL);
    if (count == 1)
        json_string(json, "label", device_label(first).text);
    else
        json_new_text(
            json, "label",
            format_text("%s … %s", device_label(first).text, device_label(first + count - 1).text));
    if (tile.is_late)
        json_bool(json, "isLate", true);
    if (tile.lacks_steps)
        json_bool(json, "lacksSteps", true);
    if (tile.view >= 0)
        json_integer(json, "view", tile.view);
    json_open_array(json, "shares");
    for (size_t i = 0; i < SHARE_COUNT; i++)
        json_real(json, NULL, tile.shares[i]);
    json_close(json);
}

void page_write_ranks(json_writer json, const struct report *report, const view_list *views,
                      size_t tiles_max) {
    size_t count = report->devices.count;
    size_t group = (count + tiles_max - 1) / tiles_max;
    sentences lines = {0};
    ranks_describe(report, &lines);
    /* The table says what a line for each device would. */
    size_t repeated = count <= RANK_LINES_MAX ? count : 0;
    for (size_t i = 0; i < repeated; i++)
        free(lines.items[i]);
    VEC_DROP_FIRST(&lines, repeated);
    JSON_OBJECT(json, "ranks");
    page_write_sentences(json, "lines", lines);
    json_open_array(json, "causeLabels");
    for (enum cause cause = 0; cause < CAUSE_COUNT; cause++)
        json_string(json, NULL, cause_label(views->items->device, cause));
    json_close(json);
    json_bool(json, "compared", report->ranks.compared);
    json_integer(json, "group", (int64_t)group);
    json_open_array(json, "tiles");
    for (size_t first = 0; first < count; first += group)
        write_tile(json, &report->devices.items[first], MIN(group, count - first), views);
    json_close(json);
}
