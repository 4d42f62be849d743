# bisect_embed(TARGET FUNCTION FOLDER GLOB)
# Compiles files into the program, so that a lone copy of it is complete. It defines
#   const std::map<std::string, std::string>& bisect::FUNCTION();  // path under FOLDER -> content
function(bisect_embed target function folder glob)
  file(GLOB_RECURSE names CONFIGURE_DEPENDS RELATIVE "${folder}" "${folder}/${glob}")
  set(entries "")
  foreach(name IN LISTS names)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${folder}/${name}")
    file(READ "${folder}/${name}" content)
    string(APPEND entries "{\"${name}\", R\"embedded(${content})embedded\"},\n")
  endforeach()
  set(source "${CMAKE_CURRENT_BINARY_DIR}/${function}.cpp")
  file(CONFIGURE OUTPUT "${source}" @ONLY CONTENT [[
#include <map>
#include <string>
namespace bisect {
const std::map<std::string, std::string>& @function@() {
  static const std::map<std::string, std::string> files{@entries@};
  return files;
}
}
]])
  target_sources(${target} PRIVATE "${source}")
  set_source_files_properties("${source}" PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
endfunction()
