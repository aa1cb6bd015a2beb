#include "probe/library_needs.h"

#include "setup_format.h"
#include "util/text.h"

#define FILES_MAX 512U

static void tell(struct needs *needs, const char *name, const char *value) {
    if (value)
        fact_list_add(needs->facts, format_text("%s.%s", needs->prefix, name), "%s", value);
}

static void tell_fault(struct needs *needs, const char *fault, const struct elf_file *user,
                       const char *name) {
    needs->has_fault = true;
    tell(needs, "fault", fault);
    tell(needs, "library", name);
    tell(needs, "needed_by", user ? user->path : NULL);
}

static void tell_missing(struct needs *needs, const struct elf_file *user, const char *name) {
    tell_fault(needs, "missing", user, name);
    tell(needs, "good_copy", library_search_elsewhere(&needs->search, name));
}

/* A later copy that would do, or NULL. */
static const struct elf_file *find_good_copy(const struct elf_file *user, const char *name,
                                             const library_copies *copies,
                                             const struct elf_file *first, const char **lacking) {
    for (size_t i = 1; i < copies->count; i++) {
        const struct elf_file *other = elf_file_open(copies->items[i].path);
        if (!other || (user && elf_file_lacking_symbol(user, name, other, NULL)))
            continue;
        const char *symbol =
            first && user ? elf_file_lacking_symbol(user, name, first, other) : NULL;
        *lacking = symbol ? symbol : *lacking;
        if (symbol || !first)
            return other;
    }
    return NULL;
}

static void judge(struct needs *needs, const struct elf_file *user, const char *name,
                  const library_copies *copies) {
    if (!copies->count) {
        tell_missing(needs, user, name);
        return;
    }
    const struct elf_file *first = elf_file_open(copies->items[0].path);
    const char *lacking = first && user ? elf_file_lacking_symbol(user, name, first, NULL) : NULL;
    const struct elf_file *good = find_good_copy(user, name, copies, first, &lacking);
    if (first && !lacking)
        return;
    tell_fault(needs, good ? "shadowed" : first ? "incompatible" : "damaged", user, name);
    tell(needs, "bad_copy", copies->items[0].path);
    tell(needs, "variable", copies->items[0].variable);
    tell(needs, "symbol", lacking);
    tell(needs, "good_copy", good ? good->path : NULL);
}

static bool is_met(const struct needs *needs, const char *name) {
    VEC_EACH (known, &needs->names)
        if (strcmp(*known, name) == 0)
            return true;
    return false;
}

/* Returns the file if this is the first to need it. A name keeps the copy that it first got. */
static struct elf_file *meet(struct needs *needs, const struct elf_file *user, const char *name) {
    bool is_new = !is_met(needs, name);
    bool is_judged = !needs->has_fault && is_cuda_library(base_name(name));
    if (!is_new && !is_judged)
        return NULL;
    library_copies copies = {0};
    for (size_t i = 0; i < needs->names.count; i++)
        if (strcmp(needs->names.items[i], name) == 0)
            VEC_PUSH(&copies, (struct library_copy){needs->chosen.items[i], NULL});
    library_copies found = library_search_all(&needs->search, user, name);
    VEC_EACH (copy, &found) {
        if (!is_new && copies.count && is_same_file(copy->path, copies.items[0].path))
            copies.items[0].variable = copy->variable;
        else
            VEC_PUSH(&copies, *copy);
    }
    if (is_judged)
        judge(needs, user, name, &copies);
    if (!is_new || !copies.count || needs->names.count == FILES_MAX)
        return NULL;
    VEC_PUSH(&needs->names, format_text("%s", name));
    VEC_PUSH(&needs->chosen, format_text("%s", copies.items[0].path));
    return elf_file_open(copies.items[0].path);
}

/* Breadth first, as the loader goes. */
void needs_follow(struct needs *needs, const char *path) {
    VEC(struct elf_file *) queue = {0};
    VEC_PUSH(&queue, elf_file_open(path));
    for (size_t i = 0; i < queue.count && queue.items[i]; i++) {
        const struct elf_file *user = queue.items[i];
        VEC_EACH (name, &user->needed) {
            struct elf_file *file = meet(needs, user, *name);
            if (file) {
                file->loaded_by = user;
                VEC_PUSH(&queue, file);
            }
        }
    }
}

void needs_open(struct needs *needs, const char *user, const char *name) {
    bool had_fault = needs->has_fault;
    meet(needs, user ? elf_file_open(user) : NULL, name);
    if (needs->has_fault && !had_fault)
        tell(needs, "is_opened_late", "1");
}

void needs_explain_error(struct needs *needs, const char *message) {
    static const char *const CUDA_SYMBOLS[] = {"cuda",     "cublas",   "cudnn", "cufft", "cupti",
                                               "cusolver", "cusparse", "nccl",  "nvrtc", "nvJit",
                                               "__nvJit",  "__cuda",   NULL};
    const char *mark = strstr(message, LOADER_NO_SYMBOL);
    if (!mark) {
        if (is_cuda_library(base_name(message)))
            tell_missing(needs, NULL, base_name(message));
        return;
    }
    char *path = copy_bytes(message, (size_t)(mark - message));
    const char *symbol = mark + strlen(LOADER_NO_SYMBOL);
    needs_follow(needs, path);
    if (!needs->has_fault && matches_any(symbol, starts_with, CUDA_SYMBOLS)) {
        tell_fault(needs, "incompatible", &(struct elf_file){.path = path}, NULL);
        tell(needs, "symbol", symbol);
    }
}

const char *needs_chosen(const struct needs *needs, const char *prefix) {
    const char *mapped = checked_process_mapped(needs->search.process, prefix);
    for (size_t i = 0; !mapped && i < needs->names.count; i++)
        if (starts_with(needs->names.items[i], prefix))
            return needs->chosen.items[i];
    return mapped;
}
