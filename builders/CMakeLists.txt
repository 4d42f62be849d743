bisect_layer(bisect_builders FOLDERS . cmake llvm stack halide USES bisect_history nlohmann_json::nlohmann_json)
