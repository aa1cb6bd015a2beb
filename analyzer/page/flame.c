/* A device's tree of idle stacks: for each node its parent, time, cause, name and place. */
#include "explain/timeline/flame_graph.h"

#include "page/sections.h"

void page_write_flame(json_writer json, const struct view *view, size_t nodes_max) {
    AUTO_FREE flame nodes = flame_build(view->analysis, view->device, nodes_max);
    JSON_OBJECT(json, "flame");
    json_bool(json, "isRecent", view->device->recent);
    json_open_array(json, "nodes");
    VEC_EACH (node, &nodes) {
        JSON_ARRAY(json, NULL);
        json_integer(json, NULL, node->parent);
        json_integer(json, NULL, node->ns);
        json_integer(json, NULL, node->cause);
        if (node->frame) {
            struct site site = site_of_frame(&view->analysis->catalog, node->frame);
            json_string(json, NULL, site.file && site.line ? site.function : "");
            json_string(json, NULL, site_label(site).text);
            json_integer(json, NULL, node->is_users);
        }
    }
    json_close(json);
}
