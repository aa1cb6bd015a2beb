#include "describe/price.h"

#include "text/language.h"
#include "text/style.h"
#include "text/units.h"

#define HOUR (3600.0 * SECOND)

/* Waiting for another rank is paid for too. Time that missing records may have filled is not called
 * idle. */
struct cost cost_of(const struct report *report) {
    struct cost cost = {0};
    double price = style_chosen()->price;
    VEC_EACH (device, &report->devices) {
        if (!report_can_judge(device))
            continue;
        double wasted = (double)(report_period(device)->idle_ns - report_unseen_ns(device)) +
                        device->exchange.waiting_ns;
        cost.gpus++;
        cost.all += price * report_window_ns(device) / HOUR;
        cost.wasted += price * wasted / HOUR;
        cost.wasted_each_day += price * 24 * wasted / report_window_ns(device);
    }
    return cost;
}

static struct label money_label(double amount) {
    return format_label("%s%.*f", style_chosen()->currency, amount >= 1000 ? 0 : 2, amount);
}

char *price_sentence(const struct report *report) {
    struct cost cost = cost_of(report);
    struct label price = money_label(style_chosen()->price);
    if (cost.all <= 0)
        return NULL;
    if (cost.gpus > 1 && cost.wasted < 0.01)
        return format_text(
            tr("At %s for each GPU and hour, idle and waiting time on %zu GPUs costs %s a day."),
            price.text, cost.gpus, money_label(cost.wasted_each_day).text);
    if (cost.gpus > 1)
        return format_text(tr("At %s for each GPU and hour, idle and waiting time on %zu GPUs "
                              "costs %s a day; in this run, %s of %s."),
                           price.text, cost.gpus, money_label(cost.wasted_each_day).text,
                           money_label(cost.wasted).text, money_label(cost.all).text);
    if (cost.wasted < 0.01)
        return format_text(tr("At %s for each GPU and hour, the idle time costs %s a day."),
                           price.text, money_label(cost.wasted_each_day).text);
    return format_text(
        tr("At %s for each GPU and hour, the idle time costs %s a day; in this run, %s of %s."),
        price.text, money_label(cost.wasted_each_day).text, money_label(cost.wasted).text,
        money_label(cost.all).text);
}
