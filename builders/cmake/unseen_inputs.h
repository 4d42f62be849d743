// Which objects that the second build of a pair took from the first's cache may be stale.
//
// ccache compares only the files that a compile included. A compile can also depend on a file that the
// assembler reads, that a flag names, that __has_include asks for, or that would now be found in place of
// another. But it cannot read a file without naming it. So an object is in doubt if its sources or flags hold
// the name of a file that differs between the two builds and that it did not include, or if they make up such
// names with macros.
#pragma once

#include <map>
#include <set>

#include "bisect/base/files.h"
#include "bisect/base/text.h"

namespace bisect {

// Path -> a hash of what the file holds, or of where the link leads.
using FileHashes = std::map<std::string, std::string>;

// All that is in the folders, less objects and the build tools' own records.
FileHashes hash_files(const std::vector<fs::path>& folders);

struct SecondBuild {
  fs::path folder;
  std::string manifest_name;
  Words targets;
  std::set<std::string> served;  // the file names of the sources whose objects came from the cache
};

// The outputs to compile again, given the files after the first build and now.
Words objects_in_doubt(const SecondBuild& build, const FileHashes& first, const FileHashes& now);

}  // namespace bisect
