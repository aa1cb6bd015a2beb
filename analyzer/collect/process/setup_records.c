#include "collect/process/client_records.h"

#include "util/fact_list.h"

static char *value_of(const struct shared_variable *variable) {
    return variable->is_set
               ? copy_bytes(variable->value, strnlen(variable->value, sizeof variable->value))
               : NULL;
}

char *setup_variable(const struct client *client, enum variable variable) {
    const struct shared_setup *setup = &client->shared->setup;
    return value_of(variable < START_VARIABLE_COUNT && setup->has_asked
                        ? &setup->at_start[variable]
                        : &setup->variables[variable]);
}

/* The innermost launcher first: the ranks of an mpirun in a Slurm job inherit one SLURM_PROCID. */
static int32_t find_rank(const struct client *client) {
    static const enum variable SOURCES[] = {VARIABLE_RANK, VARIABLE_OMPI_COMM_WORLD_RANK,
                                            VARIABLE_SLURM_PROCID};
    int32_t found = -1;
    for (size_t i = 0; found < 0 && i < COUNT_OF(SOURCES); i++) {
        AUTO_FREE char *text = setup_variable(client, SOURCES[i]);
        char *end = NULL;
        long rank = text && text[0] ? strtol(text, &end, 10) : -1;
        found = rank >= 0 && rank < INT32_MAX && !*end ? (int32_t)rank : -1;
    }
    return found;
}

static void update_process(struct client *client) {
    struct fact_list variables = {0};
    for (enum variable variable = 0; variable < VARIABLE_COUNT; variable++) {
        AUTO_FREE char *value = setup_variable(client, variable);
        if (value)
            fact_list_add(&variables, variable_name(variable), "%s", value);
    }
    struct writer *writer = &client->job->writer;
    uint32_t environment = writer_string(writer, fact_list_text(&variables));
    fact_list_free(&variables);
    struct process *process = client_process(client);
    /* Devices are filed by rank, and a job may unset its variables once it has read them. */
    int32_t rank = find_rank(client);
    if (rank < 0 || client->streams.count)
        rank = process->rank;
    if (rank == process->rank && environment == process->environment)
        return;
    process->rank = rank;
    process->environment = environment;
    writer_define(writer, ENTRY_PROCESS, client->process);
}

static void add_setting(struct fact_list *facts, const char *name,
                        const struct shared_variable *variable) {
    AUTO_FREE char *value = value_of(variable);
    fact_list_add(facts, name, "%s%s", value ? "set:" : "unset", value ? value : "");
}

static void add_stack(struct fact_list *facts, const char *name, const struct client *client,
                      uint64_t key) {
    if (key)
        fact_list_add(facts, name, "%u", map_get(&client->stacks, key));
}

static void update_facts(struct client *client) {
    const struct shared_setup *setup = &client->shared->setup;
    const struct shared_variable *visible = &setup->variables[VARIABLE_CUDA_VISIBLE_DEVICES];
    /* Shells and other helpers are many, and have nothing to tell. */
    if (!setup->has_asked && !setup->package_count && !setup->is_cuda_program &&
        !setup->visible_stack)
        return;
    struct fact_list facts = {0};
    if (setup->has_asked) {
        add_setting(&facts, "visible_at_start", &setup->at_start[VARIABLE_CUDA_VISIBLE_DEVICES]);
        add_setting(&facts, "order_at_start", &setup->at_start[VARIABLE_CUDA_DEVICE_ORDER]);
        add_stack(&facts, "visible_at_start_stack", client, setup->start_stack);
    }
    add_setting(&facts, "visible_at_end", visible);
    add_stack(&facts, "visible_at_end_stack", client, setup->visible_stack);
    struct writer *writer = &client->job->writer;
    uint32_t lines = writer_string(writer, fact_list_text(&facts));
    fact_list_free(&facts);
    if (lines != client->setup_facts)
        WRITER_ADD(writer, ENTRY_FACTS, facts, (struct facts){client->process, 0, lines});
    client->setup_facts = lines;
}

void setup_records_update(struct client *client) {
    update_process(client);
    update_facts(client);
}
