#include "page/page.h"

#include "diagnose/findings.h"
#include "page/sections.h"
#include "render/terminal/outputs.h"
#include "text/language.h"
#include "util/embed.h"
#include "util/text.h"

/* At full detail. Each is halved until the page fits. */
#define CHIEF_SLICES 32768U
#define OTHER_SLICES 16384U /* for the other views together */
#define FLAME_NODES 4096U
#define RANK_TILES 2048U
#define RANK_TILES_MIN 32U
#define HALVINGS_MAX 8U

EMBED_TEXT(page_frame, "analyzer/page/web/page.html");
EMBED_TEXT(page_style, "analyzer/page/web/page.css");
EMBED_TEXT(script_data, "analyzer/page/web/data.js");
EMBED_TEXT(script_elements, "analyzer/page/web/elements.js");
EMBED_TEXT(script_paint, "analyzer/page/web/paint.js");
EMBED_TEXT(script_findings, "analyzer/page/web/findings.js");
EMBED_TEXT(script_charts, "analyzer/page/web/charts.js");
EMBED_TEXT(script_excerpt, "analyzer/page/web/excerpt.js");
EMBED_TEXT(script_chain, "analyzer/page/web/chain.js");
EMBED_TEXT(script_tracks, "analyzer/page/web/tracks.js");
EMBED_TEXT(script_timeline, "analyzer/page/web/timeline.js");
EMBED_TEXT(script_flame, "analyzer/page/web/flame.js");
EMBED_TEXT(script_ranks, "analyzer/page/web/ranks.js");
EMBED_TEXT(script_main, "analyzer/page/web/main.js");

/* Each comes after those that it imports. */
static const char *const SCRIPTS[] = {
    script_data,  script_elements, script_paint,    script_findings, script_charts, script_excerpt,
    script_chain, script_tracks,   script_timeline, script_flame,    script_ranks,  script_main};

struct content {
    const struct report *report;
    const finding_list *findings;
    const view_list *views;
    unsigned halvings;
};

/* Inline modules cannot import each other, so they are joined into one, less their imports. */
static void put_scripts(FILE *out) {
    for (size_t i = 0; i < COUNT_OF(SCRIPTS); i++) {
        const char *rest = SCRIPTS[i];
        for (const char *at; (at = strstr(rest, "\nimport ")); rest = strchr(at, ';') + 1)
            fwrite(rest, 1, (size_t)(at - rest), out);
        fputs(rest, out);
    }
}

/* Only a '<' can end a script element, and in JSON that occurs only within strings. */
static void put_json(void *out, const char *text, size_t length) {
    for (const char *at; (at = memchr(text, '<', length)); text = at + 1) {
        fwrite(text, 1, (size_t)(at - text), out);
        fputs("\\u003c", out);
        length -= (size_t)(at + 1 - text);
    }
    fwrite(text, 1, length, out);
}

static void write_view(json_writer json, const struct content *content, size_t place) {
    const struct view *view = &content->views->items[place];
    size_t others = content->views->count - 1;
    bool has_room = content->halvings < HALVINGS_MAX;
    JSON_OBJECT(json, NULL);
    page_write_device(json, content->report, content->findings, view);
    json_bool(json, "hasEvents", view->kept);
    json_bool(json, "hasRoom", has_room);
    if (view->kept && has_room) {
        page_write_timeline(json, view,
                            (place ? OTHER_SLICES / others : CHIEF_SLICES) >> content->halvings);
        page_write_flame(json, view, (FLAME_NODES / (place ? others : 1)) >> content->halvings);
    }
}

static void put_data(const struct content *content, FILE *out) {
    const view_list *views = content->views;
    AUTO_FREE json_writer json = json_create(put_json, out, false);
    json_open_object(json, NULL);
    page_write_words(json);
    page_write_overview(json, content->report, content->findings,
                        views->count ? views->items : NULL);
    json_open_array(json, "views");
    for (size_t place = 0; place < views->count; place++)
        write_view(json, content, place);
    json_close(json);
    if (content->report->devices.count > 1)
        page_write_ranks(json, content->report, views,
                         MAX(RANK_TILES >> content->halvings, RANK_TILES_MIN));
    json_close(json);
}

/* For viewers that run no scripts, as mail programs and JupyterLab's file browser do not. */
static void put_text_report(const struct content *content, FILE *out) {
    AUTO_FREE char *text = NULL;
    size_t length = 0;
    FILE *memory = content->halvings < HALVINGS_MAX ? open_memstream(&text, &length) : NULL;
    if (!memory)
        return;
    render_text(content->report, memory);
    fclose(memory);
    for (size_t i = 0; i < length; i++)
        if (text[i] == '<' || text[i] == '&')
            fputs(text[i] == '<' ? "&lt;" : "&amp;", out);
        else
            fputc(text[i], out);
}

static void put_field(const char *field, const struct content *content, FILE *out) {
    if (starts_with(field, "{{language}}"))
        fputs(strcmp(language_code(), "zh") == 0 ? "zh-Hans" : "en", out);
    else if (starts_with(field, "{{style}}"))
        fputs(page_style, out);
    else if (starts_with(field, "{{no_scripts}}"))
        fputs(tr("Allow scripts to see the charts and the timeline."), out);
    else if (starts_with(field, "{{text}}"))
        put_text_report(content, out);
    else if (starts_with(field, "{{data}}"))
        put_data(content, out);
    else
        put_scripts(out);
}

static char *fill_frame(const struct content *content, size_t *length) {
    char *page = NULL;
    FILE *out = open_memstream(&page, length);
    if (!out)
        return NULL;
    const char *rest = page_frame;
    for (const char *at; (at = strstr(rest, "{{")); rest = strstr(at, "}}") + 2) {
        fwrite(rest, 1, (size_t)(at - rest), out);
        put_field(at, content, out);
    }
    fputs(rest, out);
    if (fclose(out) == 0)
        return page;
    free(page);
    return NULL;
}

static char *fit_page(struct content content, size_t bytes_max) {
    for (;;) {
        size_t length = 0;
        char *page = fill_frame(&content, &length);
        if (!page || length <= bytes_max)
            return page;
        free(page);
        if (content.halvings == HALVINGS_MAX)
            return NULL;
        for (; length > bytes_max && content.halvings < HALVINGS_MAX; length /= 2)
            content.halvings++;
    }
}

char *page_render(const struct report *report, const view_list *views, size_t bytes_max) {
    finding_list findings = findings_of(report);
    char *page = fit_page((struct content){report, &findings, views, 0}, bytes_max);
    findings_free(&findings);
    return page;
}
