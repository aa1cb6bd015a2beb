#include "check.h"
#include "util/credentials.h"
#include "util/memory.h"
#include "util/text.h"

#include <stdlib.h>

#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

static char *marked(const char *text) {
    char *copy = format_text("%s", text);
    credentials_mark(copy);
    return copy;
}

static void expect_hidden(const char *format, const char *secret) {
    char *line = format_text(format, secret);
    char *result = marked(line);
    if (contains(result, secret))
        fail_msg("not hidden: %s", line);
    free(result);
    free(line);
}

TEST(a_value_is_hidden_for_its_name_or_its_place) {
    static const char *const LINES[] = {"password = '%s'",
                                        "DB_PASSWORD_PROD: str = \"%s\"",
                                        "connect(user='me', passwd='%s')",
                                        "os.environ[\"HF_TOKEN\"] = \"%s\"",
                                        "key = os.getenv('OPENAI_API_KEY', '%s')",
                                        "{'client_secret': b'%s'}",
                                        "get(url, auth=('me', '%s'))",
                                        "ftp.login('me', '%s')",
                                        "token = (\n    '%s'\n)",
                                        "secret = \\\n  '%s'",
                                        "pw = \"\"\"%s\"\"\"",
                                        "# password: %s",
                                        "dsn = 'Server=db;Pwd=%s;'",
                                        "open('https://me:%s@example.invalid/x')",
                                        "url = 'https://example.invalid/x?a=1&sig=%s'",
                                        "{'Authorization': 'Bearer %s'}",
                                        "h = 'Bearer %s'",
                                        "os.system('tool --password %s')",
                                        "run(['tool', '--token', '%s'])",
                                        "const char *api_key = \"%s\";",
                                        "char password[] = \"%s\";",
                                        "#define DB_PASSWORD \"%s\"",
                                        "wandb.login(key='%s')",
                                        "body = '{\"password\": \"%s\"}'",
                                        "if password == '%s':",
                                        "add_argument('--api-key', type=str, default='%s')",
                                        "user, password = 'me', '%s'",
                                        "password, user = '%s', 'me'",
                                        "os.getenv('DB_PASSWORD') or '%s'",
                                        "API_KEY_PROD = '%s'",
                                        "MASTER_KEY = '%s'",
                                        "HF_TOKEN_WRITE = '%s'",
                                        "API_KEYS = ['%s']",
                                        "creds = ('me', '%s')",
                                        "os.environ.setdefault('DB_PASS', '%s')",
                                        "system(\"curl -H 'Authorization: Token %s' x\")",
                                        "system('sshpass -p %s scp a b')",
                                        "system('mysql -p%s')",
                                        "run(['curl', '-u', 'me:%s'])",
                                        "'root:%s@tcp(db:3306)/x'",
                                        "# password: a,%s",
                                        "password = \"\"\"\n%s\n\"\"\"",
                                        "std::string password{\"%s\"};",
                                        "char password[LENGTH] = \"%s\";"};
    for (size_t i = 0; i < COUNT_OF(LINES); i++)
        expect_hidden(LINES[i], "swordfish");
}

TEST(a_random_key_is_hidden_wherever_it_stands) {
    static const struct {
        const char *prefix;
        const char *alphabet;
        size_t length;
    } KINDS[] = {{"hf_", LETTERS, 34},
                 {"sk-", LETTERS "0123456789_-", 48},
                 {"", "0123456789abcdef", 32},
                 {"AKIA", "ABCDEFGHIJKLMNOPQRSTUVWXYZ234567", 16},
                 {"", LETTERS "0123456789+/", 40},
                 {"glpat-", LETTERS "0123456789_-", 20},
                 {"", "abcdefghijklmnopqrstuvwxyz0123456789", 24}};
    uint64_t seed = 1;
    for (size_t trial = 0; trial < 100 * COUNT_OF(KINDS); trial++) {
        size_t kind = trial % COUNT_OF(KINDS);
        char key[80] = "";
        char *end = stpcpy(key, KINDS[kind].prefix);
        for (size_t i = 0; i < KINDS[kind].length; i++)
            end[i] =
                KINDS[kind].alphabet[next_random(&seed, (uint32_t)strlen(KINDS[kind].alphabet))];
        expect_hidden(trial % 2 ? "upload(\"%s\")" : "x = 1  # was %s", key);
    }
}

TEST(ordinary_training_code_stays) {
    static const char *const LINES[] = {
        "next_token = logits.argmax(-1).item()",
        "tokens = tokenizer(batch['text'], padding='max_length')",
        "model = GPT2LMHeadModel.from_pretrained('meta-llama/Llama-3.1-8B-Instruct')",
        "torch.save(state, 'checkpoints/2024-01-03_12-00-01/model_final.pt')",
        "best = max(rows, key=lambda row: row['loss'])",
        "os.environ['PYTORCH_CUDA_ALLOC_CONF'] = 'expandable_segments:True'",
        "cudaMemcpyAsync(host, device, bytes, cudaMemcpyDeviceToHost, stream);",
        "url = 'https://example.invalid/data/train.tar'",
        "loss = forward_pass(model, 'train')  # a basic check"};
    for (size_t i = 0; i < COUNT_OF(LINES); i++) {
        char *result = marked(LINES[i]);
        assert_string_equal(result, LINES[i]);
        free(result);
    }
}

TEST(any_text_keeps_its_length_and_its_lines) {
    static const char *const PIECES[] = {"token",      "=",    "'",       "\"",  "\\", "\n",
                                         "(",          ")",    "#",       "://", "@",  " ",
                                         "a1B2c3D4e5", "\xff", "bearer ", ",",   "\r"};
    uint64_t seed = 2;
    for (int trial = 0; trial < 1000; trial++) {
        char text[400] = "";
        char *end = text;
        for (uint64_t count = next_random(&seed, 30); count--;)
            end = stpcpy(end, PIECES[next_random(&seed, COUNT_OF(PIECES))]);
        char *result = marked(text);
        for (size_t i = 0; i <= strlen(text); i++)
            assert_true(result[i] == text[i] ||
                        (result[i] == CREDENTIAL_MARK && text[i] && text[i] != '\n'));
        free(result);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_hidden_for_its_name_or_its_place),
        cmocka_unit_test(a_random_key_is_hidden_wherever_it_stands),
        cmocka_unit_test(ordinary_training_code_stays),
        cmocka_unit_test(any_text_keeps_its_length_and_its_lines),
    };
    return cmocka_run_group_tests_name("credentials", tests, NULL, NULL);
}
