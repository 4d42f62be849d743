bisect_layer(bisect_recipes FOLDERS . load lit shell front_ends run judge explain draft USES bisect_model bisect_sandbox tomlplusplus::tomlplusplus)
bisect_embed(bisect_recipes library_files "${CMAKE_CURRENT_SOURCE_DIR}/library" "*")
bisect_embed(bisect_recipes lit_files "${CMAKE_CURRENT_SOURCE_DIR}/lit" "*.py")
