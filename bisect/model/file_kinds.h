// What a path in a repository is for, as far as its name tells.
#pragma once

#include <string>

namespace bisect {

bool is_source_file(const std::string& path);
bool is_header_file(const std::string& path);
bool is_table_file(const std::string& path);
bool is_build_script(const std::string& path);
bool is_test_path(const std::string& path);
bool is_prose(const std::string& path);

// A dotfile, or anything in a folder of that kind.
bool is_hidden(const std::string& path);

}  // namespace bisect
