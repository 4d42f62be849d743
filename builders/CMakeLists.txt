bisect_layer(bisect_builders FOLDERS . common ninja partial cmake llvm stack halide gcc script users archive USES bisect_history bisect_sandbox PkgConfig::zstd nlohmann_json::nlohmann_json)
bisect_embed(bisect_builders hole_files "${CMAKE_CURRENT_SOURCE_DIR}/partial/runtime" "*.c")
