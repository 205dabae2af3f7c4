# The package that `cpack` makes.

set(CPACK_GENERATOR DEB)
set(CPACK_SOURCE_GENERATOR "")
set(CPACK_PACKAGE_NAME ligase)
set(CPACK_PACKAGE_CONTACT "The Ligase project")
set(CPACK_PACKAGE_DESCRIPTION
    "A plugin for clang and flang ${LLVM_VERSION_MAJOR} that differentiates forward and in reverse.
The derivative of a BLAS or LAPACK call is made of calls to the same library.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)

set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
# The plugin takes LLVM from the program that loads it, so dpkg-shlibdeps cannot see that need.
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-${LLVM_VERSION_MAJOR}, lld-${LLVM_VERSION_MAJOR}")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "flang-${LLVM_VERSION_MAJOR}, libopenblas-dev")

include(CPack)
