bisect_layer(bisect_builders FOLDERS . common ninja cmake llvm stack halide gcc script users archive USES bisect_history bisect_sandbox PkgConfig::zstd nlohmann_json::nlohmann_json)
