#include "render/json/outputs.h"

#include "model/cupti_version.h"
#include "render/json/members.h"
#include "text/units.h"

#define SCHEMA 1

static void write_text(json_writer json, const char *key, const char *text) {
    json_string(json, key, text[0] ? text : NULL);
}

static void write_number(json_writer json, const char *key, long long number) {
    json_integer_if(json, key, number >= 0, number);
}

static void write_blockers(json_writer json, const struct survey *survey,
                           const struct health *health) {
    JSON_ARRAY(json, "problems");
    VEC_EACH (blocker, &health->blockers) {
        struct finding finding = blocker_finding(survey, blocker);
        json_open_object(json, NULL);
        json_string(json, "id", finding.diagnosis->id);
        json_string(json, "detail", finding.detail);
        json_string(json, "framework", blocker->build ? blocker->build->module : NULL);
        json_string(json, "summary", finding.headline);
        json_sentences(json, "evidence", &finding.evidence);
        json_string(json, "fix", finding.fix);
        json_close(json);
        finding_free(&finding);
    }
}

static void write_checks(json_writer json, const struct checkup *checkup,
                         const struct health *health) {
    static const char *const STATUSES[] = {"ok", "warning", "problem"};
    check_list checks = doctor_checks(checkup, health);
    json_open_array(json, "checks");
    VEC_EACH (check, &checks) {
        JSON_OBJECT(json, NULL);
        json_string(json, "name", check->name);
        json_string(json, "status", STATUSES[check->status]);
        json_sentences(json, "notes", &check->lines);
    }
    json_close(json);
    doctor_checks_free(&checks);
}

static void write_driver(json_writer json, const struct checkup *checkup) {
    const struct driver_survey *driver = &checkup->survey.driver;
    JSON_OBJECT(json, "driver");
    json_string(json, "state", DRIVER_STATES[driver->state]);
    write_text(json, "path", driver->path);
    write_text(json, "version", checkup->driver_release);
    json_string(json, "cuda", driver->cuda ? cuda_label(driver->cuda).text : NULL);
    json_integer_if(json, "error", driver->error, driver->error);
    json_integer(json, "visible_gpus", driver->gpus);
}

static void write_gpu(json_writer json, const struct listed_gpu *gpu) {
    JSON_OBJECT(json, NULL);
    json_integer(json, "smi_index", gpu->index);
    write_number(json, "cuda_index", gpu->ordinal);
    write_text(json, "name", gpu->name);
    write_text(json, "uuid", gpu->uuid);
    json_integer_if(json, "memory_bytes", gpu->memory_bytes > 0, gpu->memory_bytes);
    write_number(json, "used_bytes", gpu->used_bytes);
    write_number(json, "process_count", gpu->process_count);
    json_open_array(json, "processes");
    VEC_EACH (user, &gpu->processes) {
        JSON_OBJECT(json, NULL);
        json_integer(json, "pid", user->pid);
        write_text(json, "name", user->name);
        write_number(json, "memory_bytes", user->memory_bytes);
    }
    json_close(json);
}

static void write_libraries(json_writer json, const struct library_file *libraries) {
    JSON_OBJECT(json, "libraries");
    for (size_t i = 0; i < SHOWN_COUNT; i++) {
        if (!json_open_object_if(json, SHOWN_LIBRARIES[i], libraries[i].path[0]))
            continue;
        json_string(json, "path", libraries[i].path);
        write_text(json, "version", libraries[i].version);
        json_close(json);
    }
}

static void write_python(json_writer json, const struct checkup *checkup) {
    json_open_object(json, "python");
    write_text(json, "path", checkup->python_path);
    write_text(json, "version", checkup->python_version);
    json_close(json);
    JSON_ARRAY(json, "frameworks");
    for (size_t i = 0; i < checkup->survey.build_count; i++) {
        const struct build *build = &checkup->survey.builds[i];
        JSON_OBJECT(json, NULL);
        json_string(json, "name", build->module);
        write_text(json, "version", build->version);
        json_string(json, "build", BUILD_KINDS[build->kind]);
        write_text(json, "cuda", build->cuda);
        json_string(json, "path", build->folder);
        json_bool(json, "mixed", build->is_mixed);
        write_libraries(json, build->libraries);
    }
}

static void write_machine(json_writer json, const struct checkup *checkup,
                          const struct health *health) {
    json_open_object(json, "nvcc");
    write_text(json, "path", checkup->nvcc_path);
    write_text(json, "version", checkup->nvcc_version);
    json_bool(json, "clashes", health->nvcc_clash);
    json_close(json);
    json_open_object(json, "cores");
    json_real(json, "usable", health->usable_cores);
    write_number(json, "allowed", checkup->allowed_cores);
    write_number(json, "online", checkup->online_cores);
    json_real_if(json, "quota", checkup->quota_millicores > 0,
                 (double)checkup->quota_millicores / 1000);
    json_close(json);
    json_open_object(json, "shared_memory");
    write_number(json, "bytes", checkup->shm_bytes);
    write_number(json, "free_bytes", checkup->shm_free_bytes);
    json_close(json);
    write_text(json, "container", checkup->survey.host.container);
}

static void write_capture(json_writer json, const struct capture_trial *trial,
                          enum capture_level level) {
    JSON_OBJECT(json, "capture");
    json_bool(json, "records", level != CAPTURE_NONE);
    json_string(json, "device_times",
                level == CAPTURE_MEASURED    ? "measured"
                : level == CAPTURE_ESTIMATED ? "estimated"
                                             : "none");
    json_bool(json, "python_lines", trial->python == PYTHON_SUPPORTED);
    json_bool(json, "samples", trial->python == PYTHON_SUPPORTED && !trial->is_sampling_denied);
    write_text(json, "cupti", trial->cupti);
    AUTO_FREE char *version = cupti_version_text(trial->cupti_version);
    json_string(json, "cupti_version", version);
}

void doctor_print_json(const struct checkup *checkup, const struct health *health, FILE *out) {
    AUTO_FREE json_writer json = json_open_document(out, SCHEMA);
    write_blockers(json, &checkup->survey, health);
    write_driver(json, checkup);
    json_string(json, "visible_devices", checkup->survey.visible);
    json_open_array(json, "gpus");
    VEC_EACH (gpu, &checkup->gpus)
        write_gpu(json, gpu);
    json_close(json);
    write_libraries(json, checkup->survey.system);
    write_python(json, checkup);
    write_machine(json, checkup, health);
    write_capture(json, &checkup->trial, health->capture);
    write_checks(json, checkup, health);
    json_close(json);
}
