#include "setup.h"

#include "call.h"
#include "environment.h"
#include "process.h"
#include "shared_memory.h"
#include "stacks/python.h"

static const char *const FRAMEWORKS[] = {"/torch/", "/jax/", "/tensorflow/", "/paddle/", "/cupy/"};

/* A forked child has what its parent imported, and shared memory of its own. */
static char packages[SETUP_PACKAGES_MAX][SETUP_PATH_MAX];
static _Atomic uint32_t package_count;

static struct shared_setup *own_setup(void) {
    return process_is_recording() && process_owns_rings() ? &shared->setup : NULL;
}

static void store_variable(struct shared_variable *variable, const char *value) {
    size_t length = value ? strnlen(value, sizeof variable->value - 1) : 0;
    if (value)
        memcpy(variable->value, value, length);
    /* Pages that hold only unset variables are never touched. */
    if (value || variable->is_set) {
        variable->value[length] = '\0';
        variable->is_set = value != NULL;
    }
}

static void publish_packages(struct shared_setup *setup) {
    uint32_t count = package_count < SETUP_PACKAGES_MAX ? package_count : SETUP_PACKAGES_MAX;
    memcpy(setup->packages, packages, count * sizeof packages[0]);
    setup->package_count = count;
    setup->changes++;
}

static void check_injection(struct shared_setup *setup) {
    setup->has_lost_injection =
        !environment_get(ENV_INJECTION) || environment_has_other_injection();
}

void setup_describe(struct shared_setup *setup) {
    for (enum variable variable = 0; variable < VARIABLE_COUNT; variable++)
        if (environment_find(variable_name(variable)))
            store_variable(&setup->variables[variable], environment_find(variable_name(variable)));
    check_injection(setup);
    publish_packages(setup);
}

static bool is_named(const char *name, size_t length, const char *wanted) {
    return strncmp(name, wanted, length) == 0 && !wanted[length];
}

/* From the arguments alone: another thread's setenv may be moving the environment. */
void setup_note_variable(const char *name, size_t length, const char *value, const void *caller) {
    enum variable variable = 0;
    while (variable < VARIABLE_COUNT && !is_named(name, length, variable_name(variable)))
        variable++;
    if (variable == VARIABLE_COUNT && !is_named(name, length, ENV_INJECTION))
        return;
    struct shared_setup *setup = own_setup();
    if (!setup)
        return;
    if (variable == VARIABLE_COUNT) {
        setup->has_lost_injection |= !value || strcmp(value, environment_library_path()) != 0;
    } else {
        struct shared_variable *slot = &setup->variables[variable];
        if (value ? slot->is_set && strcmp(slot->value, value) == 0 : !slot->is_set)
            return;
        if (variable == VARIABLE_CUDA_VISIBLE_DEVICES)
            setup->visible_stack = call_current_stack(caller);
        store_variable(slot, value);
    }
    setup->changes++;
}

void setup_note_cleared_environment(const void *caller) {
    for (enum variable variable = 0; variable < VARIABLE_COUNT; variable++)
        setup_note_variable(variable_name(variable), strlen(variable_name(variable)), NULL, caller);
    setup_note_variable(ENV_INJECTION, strlen(ENV_INJECTION), NULL, caller);
}

/* Reading the environment is as safe here as it is for CUDA, which is about to. */
void setup_note_asking(void) {
    struct shared_setup *setup = own_setup();
    if (!setup || setup->has_asked)
        return;
    for (enum variable variable = 0; variable < START_VARIABLE_COUNT; variable++) {
        const char *value = environment_find(variable_name(variable));
        store_variable(&setup->at_start[variable], value);
        store_variable(&setup->variables[variable], value);
    }
    setup->start_stack = setup->visible_stack;
    setup->has_asked = true;
    setup->changes++;
}

void setup_note_failure(const struct hook *hook, int error, const void *caller) {
    int32_t none = 0;
    if (!process_is_recording() || shared->setup.first_error || !process_owns_rings() ||
        !atomic_compare_exchange_strong(&shared->setup.first_error, &none, error))
        return;
    shared->setup.failed_function = hook->name_offset;
    shared->setup.failed_stack = call_current_stack(caller);
    shared->setup.changes++;
}

/* Keras and others have folders of their own that are named after frameworks. */
static bool is_inside_other_package(const char *path, const char *package) {
    static const char MARK[] = "-packages";
    const char *mark = strstr(path, "-packages/");
    return mark && mark < package && strncmp(package - strlen(MARK), MARK, strlen(MARK)) != 0;
}

static void add_package(const char *path, size_t length) {
    for (uint32_t i = 0; i < package_count && i < SETUP_PACKAGES_MAX; i++)
        if (is_named(path, length, packages[i]))
            return;
    uint32_t index = length < SETUP_PATH_MAX && package_count < SETUP_PACKAGES_MAX
                         ? atomic_fetch_add(&package_count, 1)
                         : SETUP_PACKAGES_MAX;
    if (index >= SETUP_PACKAGES_MAX)
        return;
    memcpy(packages[index], path, length);
    struct shared_setup *setup = own_setup();
    if (setup)
        publish_packages(setup);
}

bool setup_note_path(const char *path) {
    const char *file = base_name(path);
    if (!starts_with(file, "__init__."))
        return false;
    size_t length = (size_t)(file - path);
    static const char CACHE[] = "__pycache__/";
    if (length >= strlen(CACHE) && starts_with(file - strlen(CACHE), CACHE))
        length -= strlen(CACHE);
    for (size_t i = 0; i < COUNT_OF(FRAMEWORKS); i++) {
        size_t name_length = strlen(FRAMEWORKS[i]);
        if (length < name_length || !starts_with(path + length - name_length, FRAMEWORKS[i]))
            continue;
        if (!is_inside_other_package(path, path + length - name_length))
            add_package(path, length - 1);
        return true;
    }
    return false;
}

static const char *start_of_word(const char *text, const char *end) {
    while (end > text && end[-1] > ' ' && end[-1] != '\'')
        end--;
    return end;
}

/* A wrapper of dlopen or dlerror would change what the job sees, so this is how to learn of it. */
void setup_note_complaint(const char *text, size_t length) {
    if (length < strlen(LOADER_NO_SYMBOL) || !python_is_present())
        return;
    const char *no_file = memmem(text, length, LOADER_NO_FILE, strlen(LOADER_NO_FILE));
    const char *end =
        no_file ? no_file : memmem(text, length, LOADER_NO_SYMBOL, strlen(LOADER_NO_SYMBOL));
    if (!end)
        return;
    const char *start = start_of_word(text, end);
    if (!no_file)
        for (end += strlen(LOADER_NO_SYMBOL); end<text + length && * end> ' ' && *end != ',';)
            end++;
    size_t bytes = (size_t)(end - start);
    const char *slash = memrchr(start, '/', bytes);
    /* The loader's words, which follow, end any comparison with the name. */
    bool is_wanted =
        no_file ? is_cuda_library(slash ? slash + 1 : start) || starts_with(start, "libcuda.so")
                : *start == '/';
    struct shared_setup *setup = is_wanted && bytes < SETUP_PATH_MAX ? own_setup() : NULL;
    if (setup) {
        memcpy(setup->load_error, start, bytes);
        setup->load_error[bytes] = '\0';
        setup->lacks_library = no_file != NULL;
    }
}

void setup_note_cuda_program(void) {
    struct shared_setup *setup = own_setup();
    if (setup) {
        setup->is_cuda_program = true;
        setup->changes++;
    }
}
