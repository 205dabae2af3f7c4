cmake_minimum_required(VERSION 3.25)

set(LIGASE_SUPPORTED_LLVM 22 19)
set(LIGASE_LLVM_VERSION "${LIGASE_SUPPORTED_LLVM}" CACHE STRING
    "The major versions of LLVM to look for, in order")

if(NOT CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  include(cmake/Subproject.cmake)
  return()
endif()

include(cmake/DefaultCompilers.cmake)
project(Ligase VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Differentiates compiled C, C++ and Fortran, BLAS and LAPACK included")

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

# LLVM's templates take most of a build's time, and a folder's sources can share them.
option(CMAKE_UNITY_BUILD "Compile each folder as one file: quicker from scratch, slower after an edit" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

option(LIGASE_SANITIZE "Build the plugin with assertions and GCC's AddressSanitizer" OFF)
option(LIGASE_WERROR "Make warnings errors" OFF)
set(LIGASE_WARNINGS -Wall -Wextra $<$<BOOL:${LIGASE_WERROR}>:-Werror>)

include(cmake/ChooseLLVM.cmake)

# LLVM's headers and conventions. Without a build type: optimised, with assertions.
add_library(ligase-llvm INTERFACE)
target_include_directories(ligase-llvm SYSTEM INTERFACE ${LLVM_INCLUDE_DIRS})
target_compile_options(ligase-llvm INTERFACE -fno-exceptions ${LIGASE_WARNINGS})
if(NOT CMAKE_BUILD_TYPE)
  add_compile_options(-O1)
endif()

# The build folder is laid out like an installation, so that it can be used as one. What would
# clash with Enzyme's files, or suits one compiler alone, is kept in a folder of Ligase's own.
set(LIGASE_PRIVATE_DIR lib/ligase)

add_subdirectory(tools/tblgen)
add_subdirectory(rules)
add_subdirectory(runtime)
add_subdirectory(lib)
add_subdirectory(tools/clang)
add_subdirectory(fortran)
add_subdirectory(test)
include(cmake/Install.cmake)
include(cmake/Debian.cmake)
