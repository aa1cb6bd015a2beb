/* A job that trains, and now and then runs another loop or saves. */
#pragma once

#include "diagnose/finding.h"
#include "model_job.h"

#define PACKAGES "/env/lib/python3.12/site-packages/"
#define MODEL " " TORCH "nn/modules/module.py:1:_call_impl"
#define BACKWARD LOOP_LINE(22) " " TORCH "autograd/__init__.py:1:backward"
#define SAVE LOOP_LINE(60) " " TORCH "serialization.py:1:save"
#define NAMED LOOP_LINE(50) " train.py:5:validate"
#define ROLLOUT                                                                                    \
    LOOP_LINE(50)                                                                                  \
    " " PACKAGES "stable_baselines3/common/"                                                       \
    "on_policy_algorithm.py:1:collect_rollouts"

/* Each kernel takes a millisecond, so a step with one micro-batch takes three. */
enum { STEPS = 120, KERNEL = 1000, DISPATCH = 20, LAYERS = 4 };

struct recipe {
    const char *forward; /* the stack that calls the model in training, if not the usual one */
    const char *loop;    /* and in the other loop */
    int every;
    int batches;
    int64_t kernel; /* of that loop, if not as long as training's */
    int64_t environment;
    bool has_own_environment;
    bool loops_first;
    bool loads;
    int micro_batches;
    bool has_closure; /* by which the optimizer runs the last of them */
    int saves_every;
    const char *save; /* the stack that writes, if not the usual one */
};

const struct device_report *run_phases(struct model_job *job, struct recipe recipe);

/* Its findings, of which the first must be this one. */
finding_list expect_first(const struct model_job *job, const char *id);
