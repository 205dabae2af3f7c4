# Completes the build folder's likeness to an installation, and installs. Every file finds the
# others by its own position, so an installation can be moved.

include(CMakePackageConfigHelpers)

# ligase_provide(FILE DESTINATION): a file of cmake/package, with its variables filled in.
function(ligase_provide file destination)
  string(REGEX REPLACE "\\.in$" "" name ${file})
  configure_file(cmake/package/${file} ${destination}/${name} @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${destination}/${name} DESTINATION ${destination})
endfunction()

# ligase_provide_headers(FOLDER DESTINATION): a folder of include/.
function(ligase_provide_headers folder destination)
  file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/${destination})
  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/include/${folder} ${PROJECT_BINARY_DIR}/${destination}/${folder}
       SYMBOLIC)
  install(DIRECTORY include/${folder} DESTINATION ${destination} PATTERN ".*" EXCLUDE)
endfunction()

install(TARGETS Ligase LIBRARY DESTINATION lib)
install(FILES LICENSE DESTINATION share/doc/ligase RENAME copyright)
install(FILES README.md DESTINATION share/doc/ligase)
install(DIRECTORY docs examples DESTINATION share/doc/ligase PATTERN ".*" EXCLUDE)

ligase_provide_headers(ligase include)
ligase_provide_headers(enzyme ${LIGASE_PRIVATE_DIR})

ligase_provide(LigaseConfig.cmake.in lib/cmake/Ligase)
ligase_provide(LigaseCompilers.cmake lib/cmake/Ligase)
ligase_provide(LigaseTargets.cmake lib/cmake/Ligase)
ligase_provide(EnzymeConfig.cmake ${LIGASE_PRIVATE_DIR}/cmake)
ligase_provide(ligase.pc.in lib/pkgconfig)
ligase_provide(ligase-lto.pc.in lib/pkgconfig)

set(version_file ${PROJECT_BINARY_DIR}/lib/cmake/Ligase/LigaseConfigVersion.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY SameMinorVersion ARCH_INDEPENDENT)
install(FILES ${version_file} DESTINATION lib/cmake/Ligase)
