bisect_layer(bisect_base FOLDERS base USES fmt::fmt PkgConfig::re2 PkgConfig::xxhash Threads::Threads CURL::libcurl
             nlohmann_json::nlohmann_json)
bisect_embed(bisect_base preloaded_files "${CMAKE_CURRENT_SOURCE_DIR}/base/preloaded" "*.cpp")
bisect_layer(bisect_sandbox FOLDERS sandbox USES bisect_base)
bisect_layer(bisect_model FOLDERS model USES bisect_base)
bisect_layer(bisect_history FOLDERS history USES bisect_model PkgConfig::git2)
bisect_layer(bisect_search FOLDERS search USES bisect_model)
