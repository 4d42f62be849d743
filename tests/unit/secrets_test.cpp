// Every secret here is made up, and has "sesame" in it.
#include "bisect/base/secrets.h"

#include <gmock/gmock.h>

namespace bisect {
namespace {

TEST(Secrets, AreFoundHoweverTheyAreSpelt) {
  const std::string tail = "sesame7Hq2LmX9vBsesame7Hq2LmX9vB0000";
  for (const std::string& text :
       Words{"DB_PASSWORD=sesame ./kc",
             "PGPASSWORD='open sesame' ./kc",
             "SMTP_PASS=sesame kc",
             "export API_KEY=sesame; go",
             R"(DB_PASSWORD="a$7;sesame")",
             R"(sh -c 'DB_PASSWORD='\''open sesame'\'' kc')",
             R"(kc --password 'it'\''s sesame')",
             "kc --license-key=sesame",
             "kc --github-token sesame",
             "kc --token sesame",
             "cmake -DMY_SECRET:STRING=sesame",
             "curl -u me:sesame",
             "sshpass -p sesame ssh far",
             "mysql -u me -psesame",
             R"(curl -H "Authorization: Basic sesame")",
             R"(curl -H "PRIVATE-TOKEN: sesame1234")",
             "curl -H 'X-Api-Key: sesame7up'",
             "curl -H 'Cookie: id=sesame'",
             "https://me:sesame@example.org/a",
             "https://me:open@sesame@example.org/a",
             "scp me:sesame@example.org",
             "https://example.org/a?v=1&sig=sesame%2B12",
             "https://example.org/a?access_token=sesame&v=1",
             "Server=db;Password=sesame7up;",
             R"({"accessToken": "sesame", "clientSecret": "sesame"})",
             R"({\"password\":\"sesame\"})",
             R"({"auth": "c2Vz7sesame="})",
             "db:\n  password: open sesame\n",
             "password: sesame-horse-battery\r\n",
             "token: sesame7Hq2 # ours\n",
             "spring.datasource.password=sesame",
             "aws_secret_access_key = sesame7up\n",
             "<password>sesame7up</password>",
             "machine example.org login me password sesame\n",
             "ENV NPM_TOKEN sesame7up",
             R"(#define API_KEY "sesame")",
             R"(const wchar_t password[] = L"open sesame";)",
             R"(setenv("API_KEY", "sesame7up", 1);)",
             R"(os.environ["DB_PASSWORD"] = "sesame")",
             "//example.org/:_authToken=sesame",
             "npm_" + tail,
             "glpat-" + tail,
             "ghp_" + tail,
             "ghs_12345_eyJhbGciOiJSUzI1NiJ9.sesame-a_b.sesame",
             "ghs_1_a.sesame.sesame",
             "eyJhbGciOiJIUzI1NiJ9.sesame12345.sesame",
             std::string("-----BEGIN RSA PRIVATE ") + "KEY-----\nProc-Type: 4\nsesame\n-----END",
             std::string("-----BEGIN PGP PRIVATE ") + "KEY BLOCK-----\n\nsesame\n"}) {
    EXPECT_THAT(masked(text), testing::Not(testing::HasSubstr("sesame"))) << text;
    EXPECT_EQ(masked(masked(text)), masked(text));
  }
}

TEST(Secrets, AreNotSeenInWhatCompilersReadAndPrint) {
  for (const char* text : {"Token tok = next();",
                           "int token=next(); return token == TOKEN_EOF;",
                           "enum { TOKEN_ID=1000000, EOF_TOKEN=LAST_ONE, };",
                           R"(eof_token = "<|endoftext|>"; const char* token = "identifier";)",
                           R"(#define TOKEN_BEGIN "begin_block")",
                           "token=lookahead\n",
                           "int secret = 12345;\nchar* password = getpass(prompt);",
                           "self.password = other.password\n",
                           R"(printf("Password: "); scanf("%s", password);)",
                           R"(printf("password: %s\n", p); puts("http://%s:%s@%s/");)",
                           R"(puts(is ? "password" : "username");)",
                           "case Token::Secret: return Key::password;",
                           R"(key = "000102030405060708090a0b0c0d0e0f")",
                           "opt -passes=mem2reg,sroa -debug-pass=Structure --pass-pipeline=x86a1b2c3",
                           "llc -run-pass=aarch64dead -stop-after=x86-isel",
                           "clang -Xclang -dump-tokens a.c -DTOKEN=3 -fsanitize=alloc-token -O2",
                           "kc --no-password kept.c --password-file secrets --token $TOKEN",
                           "%token1 = call token @llvm.coro.id(i32 0)\n%secret = alloca i64",
                           "@secret = global i32 0\nsecret:\n  br label %password",
                           "movq %fs:variable1@TPOFF, %rax\nld -u _start:x",
                           "a.c:1:2: error: unexpected token 'float16x4'",
                           "ssh://git@example.org/a.git image:latest1@sha256:0123",
                           "PWD=/work1abc token_count=123456"}) {
    EXPECT_EQ(masked(text), text);
  }
}

TEST(Secrets, InACommandMayBeAWordOfTheirOwn) {
  EXPECT_THAT(masked(Words{"kc", "--password", "a b c", "-u", "me:sesame", "--api-key=c d e", "a.c"}),
              testing::ElementsAre("kc", "--password", "***", "-u", "me:***", "--api-key=***", "a.c"));
}

TEST(Secrets, ThatHoldAnotherAreMaskedWhole) {
  learn_secrets_in(Words{"kc", "--password", "unit-test-1", "--token=unit-test-1's more"});
  EXPECT_EQ(masked("got unit-test-1's more, " + shell_quote("unit-test-1's more")), "got ***, '***'");
}

}  // namespace
}  // namespace bisect
