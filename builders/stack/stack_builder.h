// A project over an LLVM that is installed, or that is built at the commit which each site names.
#pragma once

#include <functional>

#include "bisect/model/builder.h"
#include "builders/common/options.h"
#include "builders/llvm/llvm_needs.h"

namespace bisect {

// What the stack needs to know of the kind of project on top.
struct UpperLayer {
  std::function<std::unique_ptr<Builder>(const BuilderContext&)> make;  // the context has its `llvm`
  std::function<void(const BuilderContext& project, const BuilderContext& llvm, LlvmNeeds&)> add_needs;
  bool takes_link_flags = false;
  Words llvm_options_by_hand;  // what LLVM needs beyond that, in a build without bisect
};

std::unique_ptr<Builder> make_stack_builder(const BuilderContext& context, const UpperLayer& upper);

// For a context that has an `llvm_source`: the same, with LLVM as its repository.
BuilderContext llvm_context(const BuilderContext& project);

// From what follows --layer. Throws UsageError.
LayerOption read_layer_option(const std::string& typed, const Repository& searched, const Revision& bad_end);

// The layer is a repository, not an installed LLVM.
inline bool has_commits(const LayerOption& layer) { return !layer.bad.empty(); }

}  // namespace bisect
