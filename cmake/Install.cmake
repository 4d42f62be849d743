include(GNUInstallDirs)

add_custom_command(
  OUTPUT bisect.1 bisect.bash
  COMMAND bisect man-page > bisect.1
  COMMAND bisect completion > bisect.bash
  DEPENDS bisect)
add_custom_target(manual ALL DEPENDS bisect.1 bisect.bash)

install(TARGETS bisect)
install(FILES "${PROJECT_BINARY_DIR}/bisect.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${PROJECT_BINARY_DIR}/bisect.bash" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions" RENAME bisect)
# The program has its own copy of these two; they are here to be read and copied.
install(DIRECTORY recipes/library/ DESTINATION "${CMAKE_INSTALL_DATADIR}/bisect/recipes")
install(FILES src/report/report.schema.json DESTINATION "${CMAKE_INSTALL_DATADIR}/bisect")
install(DIRECTORY src/buildbot src/action DESTINATION "${CMAKE_INSTALL_DATADIR}/bisect" REGEX "__pycache__|egg-info|/build$" EXCLUDE)
install(FILES README.md CHANGELOG.md TYPE DOC)
install(DIRECTORY docs TYPE DOC)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Finds the commit that introduced or fixed a compiler failure")
set(CPACK_PACKAGE_CONTACT "The bisect developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "git, cmake, ninja-build")
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "ccache, clang, mold, llvm")
include(CPack)
