#include "diagnose/setup/faults.h"

#include "frameworks/list.h"

const struct library_fault *build_fault(const struct evidence *evidence) {
    const struct build *build = evidence->build;
    const struct job_survey *job = &evidence->survey->job;
    if (!build || build->kind != BUILD_CUDA || !build->fault.kind)
        return NULL;
    bool went_unused = build->fault.is_opened_late && job->pid && !job->has_failed &&
                       framework_advice(build->module)->opens_libraries_on_use;
    return went_unused ? NULL : &build->fault;
}

char *fix_for_bad_copy(const struct library_fault *fault) {
    int folder = (int)MAX(base_name(fault->bad_copy) - fault->bad_copy - 1, 0);
    if (strcmp(fault->variable, "LD_PRELOAD") == 0)
        return format_text(tr("Take %s out of LD_PRELOAD."), fault->bad_copy);
    if (fault->variable[0])
        return format_text(
            tr("Take %.*s out of LD_LIBRARY_PATH, or put %.*s before it."), folder, fault->bad_copy,
            (int)MAX(base_name(fault->good_copy) - fault->good_copy - 1, 0), fault->good_copy);
    return format_text(tr("Remove or update %s; or start the job with %s in LD_PRELOAD."),
                       fault->bad_copy, fault->good_copy);
}

static char *state_fault(const struct library_fault *fault) {
    switch (fault->kind) {
    case FAULT_SHADOWED:
        return format_text(tr("The right %s is shadowed by another copy."), fault->library);
    case FAULT_DAMAGED:
        return format_text(tr("The library %s is damaged."), fault->library);
    case FAULT_INCOMPATIBLE:
        return fault->library[0]
                   ? format_text(tr("The library %s is of the wrong version."), fault->library)
                   : format_text(tr("A CUDA library is of the wrong version."));
    default:
        return format_text(tr("The library %s is missing."), fault->library);
    }
}

void describe_fault(const struct library_fault *fault, const struct build *build,
                    struct finding *finding) {
    finding->headline = state_fault(fault);
    if (fault->is_opened_late && build)
        SAY(finding, tr("%s opens it by name, and cannot use the GPU without it."),
            build_label(build).text);
    else if (fault->needed_by[0])
        SAY(finding, tr("%s needs it, and so cannot be loaded."), fault->needed_by);
    else
        SAY(finding, tr("The job failed, saying that it could not open it."));
    if (fault->bad_copy[0] && fault->variable[0])
        SAY(finding, tr("The loader takes %s, because of %s."), fault->bad_copy, fault->variable);
    else if (fault->bad_copy[0])
        SAY(finding, tr("The loader takes %s."), fault->bad_copy);
    if (fault->symbol[0])
        SAY(finding, tr("That library lacks the symbol %s."), fault->symbol);
    else if (fault->bad_copy[0])
        SAY(finding, tr("That file is cut short, or is not a library."));
    if (fault->kind == FAULT_SHADOWED) {
        SAY(finding, tr("%s would do, but comes later in the search."), fault->good_copy);
        finding->fix = fix_for_bad_copy(fault);
    } else if (fault->good_copy[0]) {
        SAY(finding, tr("There is a copy at %s, where the loader does not look."),
            fault->good_copy);
        SET_FIX(finding, tr("Add %.*s to LD_LIBRARY_PATH before the job starts."),
                (int)MAX(base_name(fault->good_copy) - fault->good_copy - 1, 0), fault->good_copy);
    } else {
        const char *own = framework_advice(build ? build->module : NULL)->libraries;
        SET_FIX(finding, "%s",
                own ? tr(own)
                    : tr("Install that version of the library and put its folder in "
                         "LD_LIBRARY_PATH; or use a build for the CUDA version that you have."));
    }
}
