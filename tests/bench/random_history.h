// Seeded git histories with merges, in which some commits are planted to break or mend something.
//
// Commit n switches on the file src/n.c, so what a tree does follows from its files, also for a tree that no
// commit has.
#pragma once

#include <fmt/format.h>
#include <array>
#include <random>
#include <set>

#include "bisect/base/process.h"

namespace bisect {

struct SimulatedHistory {
  enum Event { cause, other_bug, other_fix, first_break, first_repair, second_break, second_repair, events };

  std::vector<std::vector<size_t>> parents;
  std::vector<std::set<size_t>> ancestors;  // a commit is its own
  std::array<size_t, events> planted{};
  bool seeks_fix = false;  // `cause` then cures a failure that the root has

  explicit SimulatedHistory(std::mt19937& rng) {
    const size_t length = 4 + rng() % 50;
    std::vector<size_t> tips{0};
    add({});
    while (parents.size() < length || tips.size() > 1) {
      const size_t which = rng() % tips.size();
      const bool closing = parents.size() >= length;
      const size_t draw = rng() % 100;
      if (tips.size() > 1 && (closing || draw < 15)) {
        const size_t into = rng() % (tips.size() - 1);
        tips[into] = add({tips[into], tips.back()});
        tips.pop_back();
      } else if (draw < 30 && tips.size() < 4) {
        tips.push_back(add({tips[which]}));
      } else {
        tips[which] = add({tips[which]});
      }
    }
    for (auto& commit : planted) commit = 1 + rng() % (parents.size() - 1);
    for (const Event start : {other_bug, first_break, second_break}) {
      std::vector<size_t> later;
      for (size_t i = planted[start]; i < parents.size() && later.size() < 12; ++i) {
        if (ancestors[i].contains(planted[start])) later.push_back(i);
      }
      planted.at(start + 1) = later[rng() % later.size()];
    }
    seeks_fix = rng() % 3 == 0;
  }

  size_t add(std::vector<size_t> its_parents) {
    std::set<size_t> all{parents.size()};
    for (const size_t parent : its_parents) all.insert(ancestors[parent].begin(), ancestors[parent].end());
    ancestors.push_back(std::move(all));
    parents.push_back(std::move(its_parents));
    return parents.size() - 1;
  }
};

inline std::string switch_of(size_t commit) { return fmt::format("src/{}.c", commit); }

// Returns the hashes, by history and commit.
inline std::vector<Words> write_histories(const fs::path& repo,
                                          const std::vector<SimulatedHistory>& histories) {
  std::string stream;
  size_t mark = 1;
  const auto set = [&](size_t commit, char value) {
    stream += fmt::format("M 100644 inline {}\ndata 1\n{}\n", switch_of(commit), value);
  };
  for (const auto& history : histories) {
    const size_t root = mark;
    stream += "reset refs/heads/main\n";
    for (size_t commit = 0; commit < history.parents.size(); ++commit, ++mark) {
      // Some messages are false clues.
      const std::string subject = fmt::format("Change {}{}", mark, mark % 5 == 0 ? " NFC" : "");
      stream +=
          fmt::format("commit refs/heads/main\nmark :{}\ncommitter S <s@example.org> {} +0000\ndata {}\n{}\n",
                      mark, 1'700'000'000 + commit, subject.size(), subject);
      const char* word = "from";
      for (const size_t parent : history.parents[commit])
        stream += fmt::format("{} :{}\n", std::exchange(word, "merge"), root + parent);
      for (size_t other = 0; other < history.parents.size(); ++other) {
        if (commit == 0) {
          set(other, '0');
        } else if (history.ancestors[commit].contains(other) &&
                   !history.ancestors[history.parents[commit][0]].contains(other)) {
          set(other, '1');
        }
      }
    }
  }
  output_of({"git", "init", "-q", repo});
  write_file(repo / "stream", stream);
  run_process({.argv = {"git", "fast-import", "--force", "--export-marks=marks"},
               .folder = repo,
               .input = repo / "stream"});
  const std::string marks = read_file(repo / "marks");
  const auto lines = lines_of(marks);
  std::vector<Words> hashes;
  size_t next = 0;
  for (const auto& history : histories) {
    Words& own = hashes.emplace_back();
    while (own.size() < history.parents.size()) own.push_back(split(lines.at(next++), ' ').at(1));
  }
  return hashes;
}

}  // namespace bisect
