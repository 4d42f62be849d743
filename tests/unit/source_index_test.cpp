#include "builders/partial/source_index.h"

#include <gmock/gmock.h>

namespace bisect {
namespace {

Words names_declared_in(std::string_view source) {
  Words names;
  for (const Heading& heading : outline_of(source).headings) {
    for (const auto& [scope, name] : heading.names) names.push_back(scope + "::" + name);
  }
  return names;
}

TEST(Outline, HasWhatOtherFilesCanUse) {
  EXPECT_THAT(names_declared_in(R"cc(
                namespace llvm {
                int count = 1'000;
                template <class T>
                void List<T, Of<T>>::add(T x) {
                  if (x) {
                    call(x);
                  }
                }
                Pass::Pass() : kind(1), name("{") {}
                Pass::~Pass() {}
                bool Type::operator==(const Type& other) const { return '}'; }
                namespace {
                void hidden() {}
                }                                       // namespace
                }                                       // namespace llvm
                static int own() { return R"x(}")x"; }  // void comment() {}
                extern int elsewhere;
                extern "C" {
                void start() {}
                }
                char llvm::Pass::ID[2] = {0};
              )cc"),
              testing::ElementsAre("llvm::count", "List::add", "Pass::Pass", "Pass::~Pass", "Type::operator",
                                   "::start", "Pass::ID"));
}

TEST(Outline, BranchesOfAConditionMayOpenTheSameBrace) {
  EXPECT_THAT(names_declared_in("#if A\nvoid f(int) {\n#else\nvoid f(long) {\n#endif\n}\nvoid g() {}"),
              testing::ElementsAre("::f", "::f", "::g"));
}

TEST(Outline, HasTheStringsOfOptionsAndPassesOnly) {
  const Outline outline =
      outline_of("#define DEBUG_TYPE \"licm\"\nstatic opt<bool> X(\"fast\");\nvoid f() { g(\"no\"); }");
  EXPECT_THAT(outline.strings, testing::UnorderedElementsAre("licm", "fast"));
}

TEST(Outline, TellsWhetherAnObjectIsConstructed) {
  for (const char* source :
       {"static Register<Fold> x;", "static Register x(\"fold\", run);", "int x = add(run);",
        "namespace { struct S { S(); } s; }", "static Register x{run};"})
    EXPECT_TRUE(outline_of(source).has_objects_to_construct) << source;
  EXPECT_FALSE(outline_of("using namespace ir;\nint f(Pass* pass);\nstatic const int n = 3;\nnamespace ir {\n"
                          "struct S { S(); };\nvoid S::g(int) { S s(1); }\n}")
                   .has_objects_to_construct);
}

TEST(Outline, ReadsAnyPieceOfASource) {
  const std::string source =
      "#if A\n}namespace a { int b<c>(\"\\\"\", '\\'', R\"(x)\") /* y */ [1] {} operator+(); }\n#define Z "
      "\\\n";
  for (size_t start = 0; start < source.size(); ++start) {
    for (size_t size = 0; start + size <= source.size(); ++size)
      EXPECT_NO_THROW(outline_of(std::string_view(source).substr(start, size)));
  }
}

TEST(SourceIndex, RanksFirstTheFileThatDefinesASymbol) {
  const ScratchFolder folder(fs::temp_directory_path());
  const Words sources{"void use(Pass* pass, Type type) { pass->run(); }\nint ir::print(Pass pass) {}",
                      "void Pass::run() {}\nvoid Pass::end() {}", "#include \"table.inc\"",
                      "int ir::print(Type type) {}"};
  write_file(folder.path() / "table.inc", "namespace ir { extern const int table[] = {1}; }");
  SourceIndex index;
  for (size_t file = 0; file < sources.size(); ++file) {
    write_file(folder.path() / std::to_string(file), sources[file]);
    index.add(file, folder.path() / std::to_string(file), {});
  }
  EXPECT_EQ(index.ranked_for("_ZN2ir4Pass3runEv").at(0), 1);
  EXPECT_EQ(index.ranked_for("_ZTVN2ir4PassE").at(0), 1);
  EXPECT_EQ(index.ranked_for("_ZN2ir5tableE").at(0), 2);
  EXPECT_EQ(index.ranked_for("_ZN2ir5printENS_4TypeE").at(0), 3);
  EXPECT_THAT(index.defining("_ZN2ir5printENS_4TypeE"), testing::ElementsAre(0, 3));
  EXPECT_THAT(index.defining("_ZNSt6thread3runEv"), testing::IsEmpty());
}

}  // namespace
}  // namespace bisect
