find_package(GTest REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS unit/*.cpp)
add_executable(bisect_unit_tests ${sources})
target_compile_options(bisect_unit_tests PRIVATE -O0)
target_link_libraries(bisect_unit_tests PRIVATE bisect_share GTest::gmock GTest::gtest_main)
add_test(NAME unit COMMAND bisect_unit_tests)

add_executable(bisect_simulate EXCLUDE_FROM_ALL bench/simulate.cpp)
target_link_libraries(bisect_simulate PRIVATE bisect_driver)
