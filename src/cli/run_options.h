// The options that describe a run, and the request that they make.
#pragma once

#include <CLI/App.hpp>

#include "src/report/masking.h"
#include "src/run/invocation.h"

namespace bisect {

struct PostOptions {
  std::string issue;
  std::string api_url;
  BuildCommand build_command = BuildCommand::left_out;
};

struct RunArguments {
  Request request;
  Invocation invocation;
  RequestSources sources;
  RecipeSource common;  // what all the recipes share
  Words recipes;
  Words definitions;
  Words settings;
  double least_percent = 0;
  std::string json;
  PostOptions post;
  std::string reduced_file;
  Words marked;
  std::optional<std::int64_t> run;
};

// For a command whose recipe is stored already.
void add_writable_option(CLI::App& command);

void add_json_option(CLI::App& command, RunArguments& arguments);
void add_shared_options(CLI::App& command, RunArguments& arguments);
void add_build_options(CLI::App& command, RunArguments& arguments);  // the shared ones include these
void add_post_options(CLI::App& command, PostOptions& post);
void add_publish_option(CLI::App& command, BuildCommand& build_command);
void add_until_option(CLI::App& command, RunArguments& arguments);
void add_goal_options(CLI::App& command, RunArguments& arguments);
void add_search_options(CLI::App& command, RunArguments& arguments);

// The request as typed, with nothing resolved. Throws UsageError.
Request with_build_options(const RunArguments& arguments);

// `command` is what followed `--`. Throws UsageError.
Request request_from(const RunArguments& arguments, const Words& command);

}  // namespace bisect
