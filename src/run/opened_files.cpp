#include "src/run/opened_files.h"

#include "src/run/request.h"

namespace bisect {
namespace {

constexpr std::uintmax_t most_bytes_kept = 32 << 20;

}  // namespace

void keep_files_opened(const Outcome& outcome, size_t recipe, std::int64_t run, Store& store,
                       std::set<std::string>& known) {
  const size_t before = known.size();
  known.insert(outcome.files_opened.begin(), outcome.files_opened.end());
  // A run that serves a tracked tip or another machine has no request of its own.
  const std::string stored = known.size() > before ? store.request_of(run) : "";
  if (stored.empty()) return;
  Request request = Request::from_bytes(stored);
  RecipeSpec& spec = request.recipes.at(recipe);
  std::uintmax_t bytes = 0;
  for (const auto& [name, content] : spec.files_opened) bytes += content.size();
  for (const auto& name : outcome.files_opened) {
    const fs::path file = fs::path(spec.folder) / name;
    if (!is_file(file) || bytes + fs::file_size(file) > most_bytes_kept) continue;
    bytes += (spec.files_opened[name] = read_file(file)).size();
  }
  store.save_request(run, request.to_bytes());
}

}  // namespace bisect
