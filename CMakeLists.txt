cmake_minimum_required(VERSION 3.25)

# Any C++20 compiler builds the plugin. Clang is the default.
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX})
  find_program(LIGASE_DEFAULT_CXX NAMES clang++-22 clang++-19)
  if(LIGASE_DEFAULT_CXX)
    set(CMAKE_CXX_COMPILER ${LIGASE_DEFAULT_CXX})
  endif()
endif()

project(Ligase VERSION 0.1.0 LANGUAGES C CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)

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

add_subdirectory(tools/tblgen)
add_subdirectory(rules)
add_subdirectory(runtime)
add_subdirectory(lib)
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(test)
endif()
