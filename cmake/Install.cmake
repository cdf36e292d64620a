# What `cmake --install` and CPack lay out. The program finds share/bumpfit from its own folder.
include(CMakePackageConfigHelpers)

install(TARGETS bumpfit DESTINATION bin)
install(DIRECTORY ${PROJECT_BINARY_DIR}/share/bumpfit DESTINATION share)
install(DIRECTORY bindings/cpp/example/ DESTINATION share/bumpfit/library-example)
install(FILES packaging/completion.bash DESTINATION share/bash-completion/completions RENAME bumpfit)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DOCDIR})
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/bumpfit)
install(TARGETS bumpfit_library EXPORT bumpfit INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY bindings/cpp/include/bumpfit TYPE INCLUDE)
install(EXPORT bumpfit NAMESPACE bumpfit:: FILE bumpfitConfig.cmake DESTINATION ${package_folder})
write_basic_package_version_file(bumpfitConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/bumpfitConfigVersion.cmake DESTINATION ${package_folder})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The bumpfit developers")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# GDAL is not linked, so the scan for libraries cannot see it. Debian names it by its soname.
if(GDAL_FOUND)
  cmake_path(GET GDAL_RUNTIME FILENAME soname)
  string(REPLACE ".so." "" CPACK_DEBIAN_PACKAGE_DEPENDS ${soname})
endif()
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
  "Shapes a mesh with radial bumps until it fits a scan, throws a picture as a
caustic, or shows one as a relief.")
include(CPack)
