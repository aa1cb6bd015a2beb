#include "diagnose/setup/blockers.h"

#include "diagnose/list.h"

void blockers_add(blocker_list *list, enum diagnosis_scope scope, const struct survey *survey,
                  const struct build *build) {
    for (const struct diagnosis *const *each = DIAGNOSES; *each; each++) {
        if ((*each)->scope != scope ||
            !diagnosis_applies(*each, &(struct evidence){.survey = survey, .build = build}))
            continue;
        size_t at = VEC_PUSH(list, (struct blocker){0});
        for (; at && diagnosis_is_before(*each, list->items[at - 1].diagnosis); at--)
            list->items[at] = list->items[at - 1];
        list->items[at] = (struct blocker){*each, build};
    }
}

void blockers_find(struct setup_check *check) {
    const struct survey *survey = &check->survey;
    blockers_add(&check->blockers, SCOPE_BUILD, survey, check->build);
    blockers_add(&check->blockers, SCOPE_MACHINE, survey, NULL);
    if (!check->blockers.count)
        VEC_PUSH(
            &check->blockers,
            (struct blocker){first_diagnosis(SCOPE_UNUSED, &(struct evidence){.survey = survey}),
                             check->build});
}

bool blockers_have(const blocker_list *list, enum blocks blocks) {
    VEC_EACH (blocker, list)
        if (blocker->diagnosis->blocks == blocks)
            return true;
    return false;
}

static struct finding describe(const struct survey *survey, const struct blocker *blocker,
                               const struct setup_check *check) {
    struct finding finding = {.section = SECTION_OTHER, .rank = -1};
    diagnosis_describe(
        blocker->diagnosis,
        &(struct evidence){.survey = survey, .build = blocker->build, .check = check}, &finding);
    return finding;
}

struct finding blocker_finding(const struct survey *survey, const struct blocker *blocker) {
    return describe(survey, blocker, NULL);
}

static void say_what_job_met(struct finding *finding, const struct setup_check *check) {
    const struct job_survey *job = &check->survey.job;
    if (job->cuda_error && check->failed_site.file)
        SAY(finding, tr("%s failed with error %d, at %s."), job->failed_call, job->cuda_error,
            site_label(check->failed_site).text);
    else if (job->cuda_error)
        SAY(finding, tr("%s failed with error %d."), job->failed_call, job->cuda_error);
}

/* So that the user does not cure one blocker only to meet the next. */
static void say_what_else(struct finding *finding, const struct setup_check *check) {
    const struct survey *survey = &check->survey;
    for (size_t i = 1; i < check->blockers.count; i++) {
        struct finding other = blocker_finding(survey, &check->blockers.items[i]);
        SAY(finding, tr("Also in the way: %s"), other.headline);
        finding_free(&other);
    }
    for (const struct build *other = survey->builds; other < survey->builds + survey->build_count;
         other++)
        if (other != check->build)
            SAY(finding,
                other->kind == BUILD_CPU ? tr("The job also imported %s, a CPU-only build.")
                                         : tr("The job also imported %s, a GPU build."),
                build_label(other).text);
    if (check->blockers.items[0].diagnosis->blocks == BLOCKS_IMPORT && survey->driver.gpu[0])
        SAY(finding, tr("The driver works, supports CUDA up to %s, and offers %s."),
            cuda_label(survey->driver.cuda).text, survey->driver.gpu);
}

struct finding unused_finding(const struct setup_check *check) {
    struct finding finding = describe(&check->survey, check->blockers.items, check);
    SET_HEADLINE(&finding, tr("The GPU was never used. %s"), finding.headline);
    say_what_job_met(&finding, check);
    say_what_else(&finding, check);
    return finding;
}
