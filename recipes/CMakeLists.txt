bisect_layer(bisect_recipes FOLDERS load run judge explain draft USES bisect_model tomlplusplus::tomlplusplus)
bisect_embed(bisect_recipes library_files "${CMAKE_CURRENT_SOURCE_DIR}/library" "*")
