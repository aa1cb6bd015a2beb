/* A recording holds no source, so lines are read from the files as they are now. */
#include "page/sections.h"
#include "text/language.h"
#include "text/style.h"
#include "text/units.h"
#include "util/source_text.h"

#include <unistd.h>

#define LINES_AROUND 2U

static bool ran_here(const struct file_header *header) {
    char host[sizeof header->host] = "";
    return gethostname(host, sizeof host - 1) == 0 && strcmp(host, header->host) == 0;
}

/* A line that has moved would be blamed for what another did. */
static void write_lines(json_writer json, const struct file_header *header, struct site site) {
    struct source_text text = source_text_read(site.file, site.line, LINES_AROUND);
    if (text.state == SOURCE_ABSENT || text.state == SOURCE_REFUSED) {
        json_string(json, "note", tr("Its source is not at hand."));
    } else if (text.state == SOURCE_TOO_SHORT || text.changed_at > header->start_realtime) {
        json_string(json, "note",
                    tr("The file was changed after the job began, so its lines are not shown."));
    } else {
        json_integer(json, "firstLine", text.first_line);
        json_open_array(json, "lines");
        VEC_EACH (line, &text.lines)
            json_string(json, NULL, *line);
        json_close(json);
        if (!ran_here(header))
            json_string(json, "note",
                        tr("These lines are from the machine that made this page, which may not be "
                           "where the job ran."));
    }
    source_text_free(&text);
}

void page_write_source(json_writer json, const struct view *view, struct site site) {
    if (!site.file && !site.function)
        return;
    JSON_OBJECT(json, NULL);
    json_string(json, "label", site_label(site).text);
    json_string(json, "file", site.file);
    json_string(json, "function", site.file && site.line ? site.function : NULL);
    json_integer(json, "line", site.line);
    if (view && site_has_exact_line(site) && !style_chosen()->redacts)
        write_lines(json, view->header, site);
}
