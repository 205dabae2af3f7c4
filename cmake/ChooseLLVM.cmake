# Finds the LLVM to build for: the one that LLVM_DIR names, or else the first of
# LIGASE_LLVM_VERSION that is installed.

if(LLVM_DIR)
  find_package(LLVM REQUIRED CONFIG)
else()
  foreach(major IN LISTS LIGASE_LLVM_VERSION)
    find_package(LLVM ${major}.1 QUIET CONFIG)
    if(LLVM_FOUND)
      break()
    endif()
  endforeach()
endif()

if(NOT LLVM_FOUND)
  list(JOIN LIGASE_LLVM_VERSION " or " wanted)
  list(GET LIGASE_LLVM_VERSION 0 first)
  message(FATAL_ERROR "Ligase needs the development files of LLVM ${wanted}. Install them "
                      "(llvm-${first}-dev on Debian), or set LLVM_DIR to the folder of LLVMConfig.cmake.")
elseif(NOT LLVM_VERSION_MAJOR IN_LIST LIGASE_SUPPORTED_LLVM)
  list(JOIN LIGASE_SUPPORTED_LLVM " or " wanted)
  message(FATAL_ERROR "Ligase builds for LLVM ${wanted}, but ${LLVM_DIR} holds LLVM ${LLVM_PACKAGE_VERSION}.")
elseif(NOT LLVM_VERSION_MAJOR IN_LIST LIGASE_LLVM_VERSION)
  message(FATAL_ERROR "LIGASE_LLVM_VERSION is ${LIGASE_LLVM_VERSION}, but LLVM_DIR leads to LLVM "
                      "${LLVM_PACKAGE_VERSION}. Use a new build folder for another version.")
endif()
message(STATUS "Building Ligase for LLVM ${LLVM_PACKAGE_VERSION}")

find_program(LIGASE_CLANG clang HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
if(NOT LIGASE_CLANG)
  message(FATAL_ERROR "Ligase compiles its runtime with the clang of its LLVM, but there is none in "
                      "${LLVM_TOOLS_BINARY_DIR}. Install it (clang-${LLVM_VERSION_MAJOR} on Debian).")
endif()
