// The half of the switch that runs inside the sandbox, in a compiler's place.
#include <re2/re2.h>
#include <unistd.h>

#include <fstream>
#include <iostream>

#include "bisect/base/attached.h"
#include "bisect/base/hash.h"
#include "bisect/base/host.h"
#include "bisect/model/toolchain.h"
#include "recipes/spec.h"
#include "src/explain/switch_files.h"

namespace bisect {
namespace {

// It holds the toolchain's folder while a call runs, because a driver may take its linker from PATH.
constexpr const char* side_variable = "BISECT_SWITCH_SIDE";

// The good toolchain may lack a tool, or have it under another version.
fs::path program_named(const std::string& tool, const fs::path& side, const SwitchFiles& files) {
  for (const auto& file : {side / tool, side / bare_tool_name(tool), files.side(true) / tool}) {
    if (is_file(file)) return read_file(file);
  }
  throw MachineError("the toolchain has no {}", tool);
}

class SwitchedCall {
 public:
  SwitchedCall(const SwitchFiles& files, const SwitchPlan& plan, CompilerCall call, CompilerCall typed)
      : files_(files), plan_(plan), record_{.call = std::move(call), .typed = std::move(typed)} {
    const CompilerCall& own = record_.call;
    const Words& sources = record_.sources = own.sources();
    record_.has_siblings = record_.typed.sources().size() > 1;
    Unit& unit = record_.unit;
    unit = {.tool = own.is_driver() ? "" : bare_tool_name(own.tool), .is_link = own.links()};
    if (unit.is_link) unit.file = lasting_name(own.output().empty() ? "a.out" : own.output());
    if (!unit.is_link && !sources.empty() && sources[0] != "-") unit.file = lasting_name(sources[0]);
    is_question_ = !unit.is_link && sources.empty();
    side_ = files.side(is_question_ ? plan.is_bad : plan.gives_bad(unit));
    setenv(side_variable, side_.c_str(), 1);
    program_ = program_named(own.tool, side_, files);
  }

  AttachedRun run() {
    if (is_question_) return run_attached(command({}));
    take_id();
    record_.step = std::strtoul(environment_variable(step_variable).c_str(), nullptr, 10);
    record_.started = std::chrono::steady_clock::now().time_since_epoch().count();
    save();
    const auto limit = plan_.limits.find(record_.unit);
    const AttachedRun result = limit == plan_.limits.end() ? run_whole({}) : run_limited(limit->second);
    record_.ok = result.ok();
    if (const std::string output = record_.call.output(); plan_.records && result.ok() && is_file(output))
      record_.product = Hasher().add_file(output).hex();
    save();
    return result;
  }

 private:
  // The same in every run, wherever the sandbox has put the folder, and whatever a temporary file is called.
  [[nodiscard]] std::string lasting_name(const std::string& word) const {
    const fs::path top = environment_variable("BISECT_SCRATCH");
    const fs::path path = fs::absolute(word).lexically_normal();
    if (is_within(path, top)) return path.lexically_relative(top);
    const bool is_new = !is_file(path) || fs::last_write_time(path) >= fs::last_write_time(files_.plan());
    if (is_new && (is_within(path, fs::temp_directory_path()) || is_within(path, files_.folder)))
      return is_within(fs::temp_directory_path(), path.parent_path()) ? "a temporary file" : path.filename();
    return fs::path(word).is_relative() ? path.lexically_relative(top) : path;
  }

  // Calls that are alike are told apart by their order.
  void take_id() {
    Hasher hasher;
    hasher.add(record_.call.tool).add(record_.unit.file);
    for (const auto& word : record_.call.arguments) {
      if (!contains(word, "/")) hasher.add(word);
    }
    for (size_t number = 0; id_.empty(); ++number) {
      const std::string id = fmt::format("{}-{}", hasher.hex(), number);
      if (fs::create_directory(files_.work() / id)) id_ = id;
    }
  }

  void save() const {
    if (plan_.records) write_file(files_.calls() / id_, to_blob(record_));
  }

  [[nodiscard]] Words command(const Words& options) const {
    Words words{program_};
    append(words, record_.call.with_options(options).arguments);
    if (record_.call.is_driver() && !is_question_) append(words, plan_.driver_options);
    return words;
  }

  // ccache goes by the headers, and does not know what the assembler reads.
  [[nodiscard]] bool may_be_cached() const {
    if (plan_.compiles_others_anew && plan_.others.contains(record_.unit)) return false;
    const std::string& source = record_.sources.at(0);
    return !is_file(source) || !contains(read_file(source), "incbin");
  }

  [[nodiscard]] bool lacks_list_of_headers() const {
    const Words& words = record_.call.arguments;
    const auto is_in_the_way = [](const std::string& word) {
      return word.starts_with("-M") || word.starts_with("-Wp,") || word == "-x";
    };
    return has(words, "-c") && std::ranges::none_of(words, is_in_the_way) &&
           RE2::PartialMatch(record_.sources.at(0), R"(\.(c|cc|cpp|cxx)$)");
  }

  // Without the compiler's name in them, the objects of two releases can be the same.
  [[nodiscard]] AttachedRun run_whole(Words options, const fs::path& errors = {}) const {
    const std::string& tool = record_.call.tool;
    const bool compiles_c =
        record_.call.is_driver() && !record_.unit.is_link && !contains(tool, "flang") && tool != "clang-cl";
    // Assembly and IR would leave the option unused, which -Werror makes an error.
    if (compiles_c && !RE2::PartialMatch(record_.sources.at(0), R"(\.([sS]|ll|bc)$)"))
      options.emplace_back("-fno-ident");
    const auto ccache = compiles_c && may_be_cached() ? find_program("ccache") : std::nullopt;
    // With a list of the headers, ccache need not preprocess what it has to compile.
    if (ccache && lacks_list_of_headers()) append(options, {"-MD", "-MF", files_.work() / id_ / "headers"});
    Words words = command(options);
    if (ccache) {
      // The user's own settings could send the objects to a team's cache.
      for (const auto& variable : all_variables()) {
        if (variable.starts_with("CCACHE_")) unsetenv(variable.substr(0, variable.find('=')).c_str());
      }
      setenv("CCACHE_DIR", files_.objects().c_str(), 1);
      setenv("CCACHE_TEMPDIR", (files_.objects() / "tmp").c_str(), 1);
      setenv("CCACHE_CONFIGPATH", (files_.objects() / "ccache.conf").c_str(), 1);
      setenv("CCACHE_COMPILERCHECK", ("string:" + read_file(side_ / "fingerprint")).c_str(), 1);
      setenv("CCACHE_SLOPPINESS", "include_file_mtime,include_file_ctime,time_macros", 1);
      setenv("CCACHE_COMPILERTYPE", "other", 1);  // or it would add options of its own
      setenv("CCACHE_NOHASHDIR", "1", 1);
      setenv("CCACHE_DEPEND", "1", 1);
      words.insert(words.begin(), *ccache);
    }
    return run_attached(words, errors);
  }

  AttachedRun run_limited(size_t limit) {
    const fs::path errors = files_.work() / id_ / "errors";
    const auto next = plan_.job_limits.lower_bound(id_ + "-");
    const bool is_in_question =
        plan_.records || (next != plan_.job_limits.end() && next->first.starts_with(id_ + "-"));
    const bool has_jobs = record_.call.is_driver();
    if (has_jobs && !is_llvm_driver(record_.call.tool)) return run_whole({});
    // A large program has many such compiles in each run, and ccache can answer for them.
    if (has_jobs && !is_in_question && !record_.unit.is_link)
      return passed_on(run_whole({"-mllvm", fmt::format("-opt-bisect-limit={}", limit)}, errors), errors);
    std::vector<Words> jobs{command({})};
    if (has_jobs) {
      if (!run_attached(command({"-###"}), errors).ok()) return run_whole({});
      jobs = jobs_listed(read_file(errors));
    }
    AttachedRun result;
    for (size_t i = 0; i < jobs.size() && result.ok(); ++i) result = run_job(jobs[i], limit);
    return result;
  }

  AttachedRun run_job(Words job, size_t limit) {
    // The driver has taken its temporary folders with it.
    if (const fs::path output = value_after(job, "-o"); record_.call.is_driver() && output.is_absolute())
      fs::create_directories(output.parent_path());
    const std::string id = fmt::format("{}-{}", id_, record_.jobs.size());
    if (plan_.job_limits.contains(id)) limit = plan_.job_limits.at(id);
    const auto option = llvm_option_for_job(job, fmt::format("-opt-bisect-limit={}", limit));
    if (!option) return run_attached(job);
    record_.jobs.push_back({id, job});
    save();
    append(job, *option);
    const fs::path errors = (plan_.records ? files_.errors() : files_.work() / id_) / id;
    if (id == plan_.captured) return capture(job, errors);
    const AttachedRun result = passed_on(run_attached(job, errors), errors);
    record_.jobs.back().status = result.status;
    return result;
  }

  // The test must not see the list of passes.
  static AttachedRun passed_on(const AttachedRun& result, const fs::path& errors) {
    std::ifstream stream(errors, std::ios::binary);
    for (std::string line; std::getline(stream, line);) {
      if (!line.starts_with("BISECT: ")) std::cerr << line + "\n";
    }
    return result;
  }

  // The test is of no more interest, so the call fails.
  [[nodiscard]] AttachedRun capture(const Words& job, const fs::path& errors) const {
    const fs::path file = files_.work() / id_ / "capture";
    const Words maker =
        plan_.capture == Capture::ir ? job_that_emits_ir(job, file) : job_that_preprocesses(job, file);
    if (!maker.empty()) {
      if (run_attached(maker, errors).ok() && is_file(file)) fs::rename(file, files_.capture());
    } else if (const Words& sources = record_.sources; !sources.empty()) {
      write_file(files_.capture(), read_file(sources[0] == "-" ? "/dev/stdin" : sources[0]));
    }
    return run_attached({"false"});
  }

  const SwitchFiles& files_;
  const SwitchPlan& plan_;
  CallRecord record_;
  bool is_question_ = false;  // such as --version
  fs::path side_;
  fs::path program_;
  std::string id_;
};

}  // namespace

int run_switched_call(const Words& arguments) {
  const SwitchFiles files{arguments.at(0)};
  CompilerCall typed{arguments.at(1)};
  for (auto word = arguments.begin() + 2; word != arguments.end(); ++word) {
    const bool is_response_file = word->starts_with('@') && is_file(word->substr(1));
    append(typed.arguments, is_response_file ? shell_split(read_file(word->substr(1))) : Words{*word});
  }
  if (const std::string side = environment_variable(side_variable); !side.empty()) {
    Words words{program_named(typed.tool, side, files)};
    append(words, typed.arguments);
    return end_like(run_attached(words));
  }
  const auto plan = from_blob<SwitchPlan>(read_file(files.plan()));
  const fs::path objects = files.work() / std::to_string(getpid());
  const std::vector<CompilerCall> calls = typed.taken_apart(objects);
  if (calls.size() > 1) fs::create_directories(objects);
  for (const auto& call : calls) {
    if (const AttachedRun result = SwitchedCall(files, plan, call, typed).run(); !result.ok())
      return end_like(result);
  }
  return 0;
}

}  // namespace bisect
