bisect_layer(bisect_store FOLDERS store USES bisect_model nlohmann_json::nlohmann_json SQLite::SQLite3)
bisect_layer(bisect_report FOLDERS report USES bisect_store)
bisect_embed(bisect_report schema_files "${CMAKE_CURRENT_SOURCE_DIR}/report" "*.schema.json")
target_compile_definitions(bisect_report PUBLIC BISECT_VERSION="${PROJECT_VERSION}")
bisect_layer(bisect_driver FOLDERS driver USES bisect_store bisect_builders bisect_recipes bisect_search)
bisect_layer(bisect_cli FOLDERS cli USES bisect_driver bisect_report CLI11::CLI11)

add_executable(bisect main.cpp)
target_link_libraries(bisect PRIVATE bisect_cli)
