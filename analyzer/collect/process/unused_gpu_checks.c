#include "collect/process/unused_gpu_checks.h"

#include "collect/process/client_records.h"
#include "model/survey.h"
#include "probe/setup_checks.h"
#include "util/process.h"

#define FIRST_LOOK_INTERVAL (250 * MILLISECOND)
#define LOOK_INTERVAL_MAX (30 * SECOND)
/* Less than a reader waits for a collector. */
#define CHECKS_PATIENCE (8 * SECOND)

enum standing {
    STANDING_BYSTANDER = 1,
    STANDING_PYTHON,
    STANDING_ABLE,    /* it has a framework, or was built for CUDA */
    STANDING_STARTED, /* CUDA, and then failed, perhaps because another process did */
    STANDING_REFUSED, /* by CUDA or the loader */
    STANDING_UNHINDERED,
};

static bool is_needed(const struct job_record *job) {
    return job->writer.catalog.streams.count <= 1;
}

static bool is_able(const struct shared_setup *setup) {
    return setup->package_count || setup->is_cuda_program || setup->has_asked ||
           setup->load_error[0];
}

void unused_checks_look(struct client *client) {
    bool is_first = client->process == 1;
    if (!is_needed(client->job) ||
        !(is_first || is_able(&client->shared->setup) || client->shared->python_support))
        return;
    struct process_facts *note = &client->unused_checks;
    struct checked_process process = {0};
    if (checked_process_read(&process, client->pid)) {
        checked_process_free(&note->process);
        note->process = process;
    } else {
        checked_process_free(&process);
    }
    int64_t used = process_cpu_ns(client->pid);
    note->cpu_ns = MAX(note->cpu_ns, used);
}

void unused_checks_poll(struct client *client, const struct map *recorded) {
    struct process_facts *note = &client->unused_checks;
    if (now_ns() < note->next_look)
        return;
    note->look_interval =
        MIN(MAX(note->look_interval * 3 / 2, FIRST_LOOK_INTERVAL), LOOK_INTERVAL_MAX);
    note->next_look = now_ns() + note->look_interval;
    unused_checks_look(client);
    struct job_record *job = client->job;
    struct unrecorded_children *unrecorded = &job->unused_checks.unrecorded;
    unrecorded->stray = (struct stray){0};
    unrecorded_children_find(unrecorded, client->pid, recorded);
    /* Seen once, it may be just about to join; and one that only sleeps gives the GPU no work. */
    if (unrecorded->stray.pid && unrecorded->stray.pid != note->stray.pid)
        note->next_look = now_ns() + FIRST_LOOK_INTERVAL;
    else if (unrecorded->stray.cpu_ns > note->stray.cpu_ns && !job->missed_processes)
        job_note_missed_process(job);
    note->stray = unrecorded->stray;
}

static bool has_failed(const struct client *client) {
    return client->shared->exited != 1 && client_process(client)->ending != PROCESS_REPLACED;
}

static bool has_started_cuda(const struct client *client) {
    return client_process(client)->tracing != TRACING_NOT_STARTED;
}

static enum standing standing_of(const struct client *client) {
    const struct shared_setup *setup = &client->shared->setup;
    /* A forked worker is always refused, and is no worse for it. */
    if ((setup->first_error && setup->first_error != CUDA_NOT_INITIALIZED) ||
        (setup->lacks_library && has_failed(client)))
        return STANDING_REFUSED;
    if (has_started_cuda(client))
        return has_failed(client) ? STANDING_STARTED : STANDING_UNHINDERED;
    if (is_able(setup))
        return STANDING_ABLE;
    return client_process(client)->python_support ? STANDING_PYTHON : STANDING_BYSTANDER;
}

static char *copy_field(const char *field, size_t size) {
    return copy_bytes(field, strnlen(field, size));
}

static void complete_process(struct checked_process *process, const struct client *client) {
    const struct shared_setup *setup = &client->shared->setup;
    for (size_t i = 0; i < MIN(setup->package_count, SETUP_PACKAGES_MAX); i++)
        paths_add(&process->packages, setup->packages[i],
                  strnlen(setup->packages[i], SETUP_PATH_MAX));
    process->visible = setup_variable(client, VARIABLE_CUDA_VISIBLE_DEVICES);
    process->jax_platforms = setup_variable(client, VARIABLE_JAX_PLATFORMS);
    if (!process->jax_platforms)
        process->jax_platforms = setup_variable(client, VARIABLE_JAX_PLATFORM_NAME);
    if (setup->load_error[0] && has_failed(client))
        process->load_error = copy_field(setup->load_error, sizeof setup->load_error);
    process->is_cuda_program = setup->is_cuda_program;
}

static void describe_chief(struct fact_list *facts, const struct client *client) {
    const struct shared_header *shared = client->shared;
    const struct shared_setup *setup = &shared->setup;
    fact_list_add(facts, "job.pid", "%d", client->pid);
    fact_list_add(facts, "job.is_python", "%d", shared->python_support != PYTHON_ABSENT);
    fact_list_add(facts, "job.has_failed", "%d", has_failed(client));
    fact_list_add(facts, "job.has_asked", "%d", setup->has_asked != 0);
    fact_list_add(facts, "job.has_started_cuda", "%d", has_started_cuda(client));
    fact_list_add(
        facts, "job.visible_stack", "%u",
        map_get(&client->stacks, setup->has_asked ? setup->start_stack : setup->visible_stack));
    if (!setup->first_error)
        return;
    size_t name = MIN(setup->failed_function, sizeof shared->function_names - 1);
    fact_list_add(facts, "job.cuda_error", "%d", setup->first_error);
    fact_list_add(facts, "job.failed_call", "%.*s", (int)(sizeof shared->function_names - name),
                  shared->function_names + name);
    fact_list_add(facts, "job.failed_stack", "%u", map_get(&client->stacks, setup->failed_stack));
}

/* Of equals, the busiest: a launcher and a loader's workers import the framework too. */
void unused_checks_process_ended(struct client *client) {
    struct unused_checks *checks = &client->job->unused_checks;
    struct process_facts *note = &client->unused_checks;
    checks->is_concluded = false;
    checks->unrecorded.has_remote_launcher |= is_remote_launcher(
        catalog_text(&client->job->writer.catalog, client_process(client)->title));
    checks->unrecorded.has_driver |= client->shared->setup.has_unrecorded_child;
    if (!has_started_cuda(client)) {
        checks->has_untraced = true;
        checks->has_lost_injection |= client->shared->setup.has_lost_injection;
        /* A process that CUDA refused may have had it open all the same. */
        checks->has_gpu_open |= note->process.has_gpu_open && !client->shared->setup.first_error;
    }
    int standing = standing_of(client);
    if (!is_needed(client->job) || standing < checks->standing ||
        (standing == checks->standing && note->cpu_ns < checks->chief.cpu_ns)) {
        checked_process_free(&note->process);
        return;
    }
    checked_process_free(&checks->chief.process);
    fact_list_free(&checks->chief_facts);
    checks->chief = *note;
    checks->standing = standing;
    complete_process(&checks->chief.process, client);
    describe_chief(&checks->chief_facts, client);
}

static void record_facts(struct job_record *job, const struct fact_list *facts) {
    WRITER_ADD(&job->writer, ENTRY_FACTS, facts,
               (struct facts){.lines = writer_string(&job->writer, fact_list_text(facts))});
}

bool unused_checks_conclude(struct job_record *job) {
    struct unused_checks *checks = &job->unused_checks;
    if (!is_needed(job) || !checks->standing || checks->is_concluded)
        return false;
    checks->is_concluded = true;
    writer_flush(&job->writer);
    struct fact_list facts = {0};
    inspect(&checks->chief.process, CHECKS_PATIENCE, &facts);
    fact_list_append(&facts, fact_list_text(&checks->chief_facts), checks->chief_facts.text.count);
    fact_list_add(&facts, "job.has_untraced", "%d", checks->has_untraced);
    fact_list_add(&facts, "job.has_lost_injection", "%d", checks->has_lost_injection);
    fact_list_add(&facts, "job.has_gpu_open", "%d", checks->has_gpu_open);
    fact_list_add(&facts, "job.has_unrecorded_child", "%d", checks->unrecorded.has_driver);
    fact_list_add(&facts, "job.has_courier", "%d", checks->unrecorded.has_remote_launcher);
    record_facts(job, &facts);
    fact_list_free(&facts);
    return true;
}

bool unused_checks_examine_command(struct job_record *job, const char *command) {
    AUTO_FREE char *path = path_of_command(command);
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    struct checked_process process = {.program = path ? realpath(path, NULL) : NULL,
                                      .visible = visible ? format_text("%s", visible) : NULL};
    struct fact_list facts = {0};
    bool needs_cuda = process.program && inspect_finds_cuda(&process, CHECKS_PATIENCE);
    if (needs_cuda) {
        inspect(&process, CHECKS_PATIENCE, &facts);
        fact_list_add(&facts, "job.has_failed", "1");
        record_facts(job, &facts);
    }
    fact_list_free(&facts);
    checked_process_free(&process);
    return needs_cuda;
}

void unused_checks_free(struct unused_checks *checks) {
    checked_process_free(&checks->chief.process);
    fact_list_free(&checks->chief_facts);
}
