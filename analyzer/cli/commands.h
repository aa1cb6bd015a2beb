#pragma once

#include <stdbool.h>

enum { EXIT_UNREADABLE = 1, EXIT_USAGE = 2, EXIT_OVER_LIMIT = 3 };

#define PATH_USAGE                                                                                 \
    "\n"                                                                                           \
    "PATH is a recording, a PyTorch profiler trace (JSON), an Nsight Systems export\n"             \
    "(SQLite), or a folder of them. Traces may be gzipped, and several are read as\n"              \
    "the ranks of one job. The default is the newest recording in the current folder.\n"

/* Each takes the arguments from its own name on, and returns the exit status. */
int command_run(int argc, char **argv);
int command_report(int argc, char **argv);
int command_top(int argc, char **argv);
int command_diff(int argc, char **argv);
int command_export(int argc, char **argv);
int command_collect(int argc, char **argv);
int command_library_path(int argc, char **argv);
int command_doctor(int argc, char **argv);
int command_trial_job(int argc, char **argv);
int command_jupyter(int argc, char **argv);
int command_selftest(int argc, char **argv);
int command_selftest_workload(int argc, char **argv);
