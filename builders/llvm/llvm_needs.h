// Which parts of LLVM a recipe needs.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include "bisect/history/repository.h"
#include "bisect/model/recipe.h"

namespace bisect {

struct LlvmTool {
  std::string project;  // "llvm", "clang", "lld"
  std::string target;   // what Ninja builds to get it
};

using LlvmTools = std::map<std::string, LlvmTool>;

struct LlvmNeeds {
  LlvmTools tools;
  std::set<std::string> back_ends;  // folders of lib/Target, or "all"
  std::string unknown_triple;       // one that no back end serves
  bool plugins = false;
};

// "llvm/" in llvm-project, "" in a repository of LLVM alone, nothing in any other.
std::optional<std::string> llvm_folder(const Repository& repository, const Revision& revision);

// The tools that every LLVM has.
LlvmTools well_known_llvm_tools();

// Those, and whatever else this revision has folders for.
LlvmTools llvm_tools_at(const Repository& repository, const Revision& revision);

// "NVPTX" for "nvptx64-nvidia-cuda"; "" if it is not known.
std::string back_end_of(const std::string& triple);

// `back_end_folders` lets a downstream back end be found by its name.
LlvmNeeds work_out_llvm_needs(const Needs& needs, const LlvmTools& known, const Words& back_end_folders = {});

}  // namespace bisect
