/* ranks LATE_RANK FAULT [STEPS]: one rank of a data-parallel loop, under any launcher that sets
 * torchrun's, an MPI's or Slurm's variables. The late rank's fault is logging, sleep, or compute
 * for a longer kernel; or healthy. The ranks meet through a file in the current folder. */
#include "../../sim/nccl/api.h"

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CHECK(condition) check(condition, #condition)
#define OK(call) check((call) == 0, #call)
#define ID_FILE "nccl-id"

enum { KERNEL_NS = 5000000, DELAY_US = 60000, LINES = 200000, GRADIENTS = 4 << 20 };
enum { POLL_US = 2000, MOST_POLLS = 30000 };

struct place {
    int rank, size, local_rank;
};

/* Exported, so that the simulator names the kernels after them. */
void spin_kernel(void) {}
void apply_gradients(void) {}

static void check(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "%s failed\n", what);
        exit(1);
    }
}

static int number(const char *text) {
    CHECK(text != NULL);
    return strtol(text, NULL, 10);
}

static struct place place_in_job(void) {
    static const char *const launchers[][3] = {
        {"RANK", "WORLD_SIZE", "LOCAL_RANK"},
        {"OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"},
        {"PMI_RANK", "PMI_SIZE", "PMI_RANK"},
        {"SLURM_PROCID", "SLURM_NTASKS", "SLURM_LOCALID"},
    };
    size_t i = 0;
    while (i + 1 < sizeof launchers / sizeof *launchers && !getenv(launchers[i][0]))
        i++;
    return (struct place){number(getenv(launchers[i][0])), number(getenv(launchers[i][1])),
                          number(getenv(launchers[i][2]))};
}

static ncclComm_t meet(struct place place) {
    ncclUniqueId id;
    if (place.rank == 0) {
        OK(ncclGetUniqueId(&id));
        FILE *file = fopen(ID_FILE ".new", "w");
        CHECK(file && fwrite(&id, sizeof id, 1, file) && !fclose(file));
        OK(rename(ID_FILE ".new", ID_FILE));
    } else {
        for (int i = 0; i < MOST_POLLS && access(ID_FILE, R_OK) != 0; i++)
            usleep(POLL_US);
        FILE *file = fopen(ID_FILE, "r");
        CHECK(file && fread(&id, sizeof id, 1, file) && !fclose(file));
    }
    ncclComm_t comm;
    OK(ncclCommInitRank(&comm, place.size, id, place.rank));
    if (place.rank == 0)
        OK(unlink(ID_FILE));
    return comm;
}

static void write_metrics(int step) {
    FILE *log = fopen("metrics.log", "w");
    CHECK(log != NULL);
    for (int i = 0; i < LINES; i++)
        fprintf(log, "%d %d %g\n", step, i, 1.0 / (i + 1)); /* logging */
    fclose(log);
}

static void train(ncclComm_t comm, const char *fault, int steps) {
    void *gradients;
    OK(cudaMalloc(&gradients, GRADIENTS * sizeof(float)));
    int64_t cycles = KERNEL_NS + (strcmp(fault, "compute") == 0 ? DELAY_US * 1000 : 0);
    void *arguments[] = {&cycles};
    dim3 grid = {1024, 1, 1}, block = {256, 1, 1};
    for (int step = 0; step < steps; step++) {
        OK(cudaLaunchKernel(spin_kernel, grid, block, arguments, 0, NULL)); /* compute */
        OK(ncclAllReduce(gradients, gradients, GRADIENTS, ncclFloat32, ncclSum, comm, NULL));
        OK(cudaLaunchKernel(apply_gradients, grid, block, NULL, 0, NULL));
        OK(cudaStreamSynchronize(NULL)); /* innocent */
        if (strcmp(fault, "logging") == 0)
            write_metrics(step);
        if (strcmp(fault, "sleep") == 0)
            usleep(DELAY_US); /* sleep */
    }
}

int main(int argc, char **argv) {
    CHECK(argc == 3 || argc == 4);
    struct place place = place_in_job();
    int devices;
    OK(cudaGetDeviceCount(&devices));
    OK(cudaSetDevice(place.local_rank % devices));
    ncclComm_t comm = meet(place);
    train(comm, place.rank == number(argv[1]) ? argv[2] : "healthy",
          argc == 4 ? number(argv[3]) : 20);
    ncclResult_t error;
    OK(ncclCommGetAsyncError(comm, &error));
    OK(ncclCommDestroy(comm));
    return error;
}
