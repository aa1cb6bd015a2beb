#include "collect/stacks/native_names.h"

#include "util/text.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

/* Searching a huge installed library would keep the collector from its rings for seconds. */
#define LIBRARY_BYTES_MAX (64 << 20)
#define INLINE_DEPTH_MAX 32

static const char *const CUDA_LIBRARIES[] = {"libcuda.so", "libcudart", "libcupti", "libcublas",
                                             "libcudnn",   "libnccl",   NULL};

struct native_module {
    uint32_t path;
    bool is_cuda;
    bool opened;
    Dwfl *session;
    Dwfl_Module *elf;
};

/* Debug information comes from the file itself: libdw's own search may go to the network. */
static int no_separate_debug_file(Dwfl_Module *module, void **data, const char *name,
                                  Dwarf_Addr base, const char *file, const char *link,
                                  GElf_Word checksum, char **found) {
    (void)module, (void)data, (void)name, (void)base, (void)file, (void)link, (void)checksum,
        (void)found;
    return -1;
}

static void open_module(struct native_module *module, const char *path) {
    static const Dwfl_Callbacks CALLBACKS = {.find_debuginfo = no_separate_debug_file,
                                             .section_address = dwfl_offline_section_address};
    module->opened = true;
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        (status.st_size > LIBRARY_BYTES_MAX && starts_with(base_name(path), "lib")))
        return;
    module->session = dwfl_begin(&CALLBACKS);
    if (!module->session)
        return;
    module->elf = dwfl_report_elf(module->session, path, path, -1, 0, true);
    dwfl_report_end(module->session, NULL, NULL);
}

uint32_t native_names_module(struct native_names *names, struct writer *writer, const char *path) {
    uint32_t string = writer_string(writer, path[0] ? path : "?");
    uint32_t id = map_get(&names->by_path, string);
    if (!id) {
        struct native_module module = {
            .path = string, .is_cuda = matches_any(base_name(path), starts_with, CUDA_LIBRARIES)};
        id = (uint32_t)VEC_PUSH(&names->modules, module) + 1;
        map_put(&names->by_path, string, id);
    }
    return id;
}

bool native_names_is_cuda(const struct native_names *names, uint32_t module) {
    return names->modules.items[module - 1].is_cuda;
}

static uint32_t add_function(struct writer *writer, const char *symbol) {
    AUTO_FREE char *name = demangle(symbol ? symbol : "");
    return writer_string(writer, name);
}

static uint32_t add_file(struct writer *writer, Dwarf_Die *unit, const char *file) {
    Dwarf_Attribute attribute;
    const char *folder = dwarf_formstring(dwarf_attr(unit, DW_AT_comp_dir, &attribute));
    if (!file || file[0] == '/' || !folder)
        return writer_string(writer, file ? file : "");
    AUTO_FREE char *path = format_text("%s/%s", folder, file);
    return writer_string(writer, path);
}

static uint32_t valid_line(int64_t line) {
    return line > 0 && line <= INT32_MAX ? (uint32_t)line : 0;
}

/* Moves `frame` from an inlined function to the place that called it. */
static void step_out(struct writer *writer, Dwarf_Die *unit, Dwarf_Die *inlined,
                     struct frame *frame) {
    Dwarf_Attribute attribute;
    Dwarf_Word file = 0;
    Dwarf_Word line = 0;
    Dwarf_Files *files = NULL;
    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &file);
    dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &line);
    bool has_files = dwarf_getsrcfiles(unit, &files, NULL) == 0;
    frame->file = add_file(writer, unit, has_files ? dwarf_filesrc(files, file, NULL, NULL) : NULL);
    frame->line = valid_line((int64_t)line);
}

/* Not dwfl_module_addrdie, which needs an address index that clang does not write. */
static Dwarf_Die *find_unit(Dwfl_Module *elf, uint64_t address, Dwarf_Addr *bias) {
    Dwarf_Die *unit = NULL;
    while ((unit = dwfl_module_nextcu(elf, unit, bias)) && dwarf_haspc(unit, address - *bias) != 1)
        continue;
    return unit;
}

/* Fills `frames` innermost first, and returns how many. */
static size_t describe(struct writer *writer, const struct native_module *module, uint64_t address,
                       struct frame *frames) {
    struct frame frame = {.module = module->path};
    size_t count = 0;
    Dwarf_Addr bias = 0;
    Dwarf_Die *unit = module->elf ? find_unit(module->elf, address, &bias) : NULL;
    Dwarf_Line *row = unit ? dwarf_getsrc_die(unit, address - bias) : NULL;
    AUTO_FREE Dwarf_Die *innermost = NULL;
    AUTO_FREE Dwarf_Die *scopes = NULL;
    int scope_count = 0;
    if (row) {
        int line = 0;
        dwarf_lineno(row, &line);
        frame.line = valid_line(line);
        frame.file = add_file(writer, unit, dwarf_linesrc(row, NULL, NULL));
        /* The first search leads out through where a function was written, not where it was put. */
        if (dwarf_getscopes(unit, address - bias, &innermost) > 0)
            scope_count = dwarf_getscopes_die(&innermost[0], &scopes);
    }
    for (int i = 0; i < scope_count && count + 1 < INLINE_DEPTH_MAX; i++) {
        int tag = dwarf_tag(&scopes[i]);
        if (tag != DW_TAG_inlined_subroutine && tag != DW_TAG_subprogram)
            continue;
        frame.function = add_function(writer, dwarf_diename(&scopes[i]));
        if (tag == DW_TAG_subprogram)
            break;
        frames[count++] = frame;
        frame.function = 0;
        step_out(writer, unit, &scopes[i], &frame);
    }
    if (!frame.function && module->elf)
        frame.function = add_function(writer, dwfl_module_addrname(module->elf, address));
    frames[count++] = frame;
    return count;
}

uint32_t native_names_extend(struct native_names *names, struct writer *writer, uint32_t stack,
                             uint32_t id, uint64_t address) {
    uint64_t key = hash_words(id, address);
    uint32_t first = map_get(&names->addresses, key);
    if (!first) {
        struct native_module *module = &names->modules.items[id - 1];
        if (!module->opened && !module->is_cuda)
            open_module(module, catalog_text(&writer->catalog, module->path));
        struct frame frames[INLINE_DEPTH_MAX];
        VEC_EXTEND(&names->frames, 1);
        first = (uint32_t)names->frames.count;
        for (size_t count = describe(writer, module, address, frames); count--;)
            VEC_PUSH(&names->frames, writer_frame(writer, frames[count]));
        VEC_PUSH(&names->frames, 0);
        map_put(&names->addresses, key, first);
    }
    for (const uint32_t *frame = &names->frames.items[first]; *frame; frame++)
        stack = writer_stack(writer, stack, *frame);
    return stack;
}

void native_names_free(struct native_names *names) {
    VEC_EACH (module, &names->modules)
        dwfl_end(module->session);
    VEC_FREE(&names->modules);
    VEC_FREE(&names->frames);
    map_free(&names->by_path);
    map_free(&names->addresses);
}
