#pragma once

#include <string>

#include "bisect/base/files.h"
#include "bisect/base/text.h"
#include "bisect/history/repository.h"
#include "bisect/model/recipe.h"

namespace bisect {

// What the user said about building.
struct BuildOptions {
  std::string builder;  // "" to recognise it from the repository
  std::string profile;  // "" for fast, with a fallback to optimised
  Words cmake_options;
  Words targets;
  std::string command;   // for the builders that run one
  std::string launcher;  // such as distcc
  unsigned jobs = 0;
};

// What a builder is made from.
struct BuilderContext {
  BuildOptions options;
  Needs needs;
  Repository repository;
  Revision bad_end;
  fs::path ccache_folder;  // used unless CCACHE_DIR is set
};

}  // namespace bisect
