#include "check.h"
#include "util/progress.h"
#include "util/time.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

TEST(only_a_terminal_gets_a_bar_and_only_after_a_second) {
    int terminal = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(terminal >= 0);
    FILE *screen = fdopen(terminal, "w");
    FILE *file = tmpfile();
    int64_t before = now_ns();
    struct progress progress = progress_start(screen);
    assert_ptr_equal(progress.terminal, screen);
    assert_in_range(progress.next_drawing, before + SECOND, now_ns() + SECOND);
    assert_null(progress_start(file).terminal);
    fclose(screen);
    fclose(file);
}

TEST(the_bar_covers_all_parts_and_is_wiped) {
    char *text = NULL;
    size_t length = 0;
    struct progress progress = {.terminal = open_memstream(&text, &length),
                                .next_drawing = END_OF_TIME};
    progress_set_part(&progress, 1, 2);
    progress_update(&progress, 1, 4);
    progress_wipe(&progress);
    fflush(progress.terminal);
    assert_int_equal(length, 0);

    progress.next_drawing = 0;
    progress_update(&progress, 2, 4);
    assert_string_equal(text, "\rgpuwhy: reading [######################........]  75%");
    size_t drawn = length;
    progress_wipe(&progress);
    assert_true(strspn(text + drawn + 1, " ") >= drawn - 1);
    assert_int_equal(text[length - 1], '\r');
    fclose(progress.terminal);
    free(text);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_terminal_gets_a_bar_and_only_after_a_second),
        cmocka_unit_test(the_bar_covers_all_parts_and_is_wiped),
    };
    return cmocka_run_group_tests_name("progress", tests, NULL, NULL);
}
