# Ligase inside another project, by FetchContent or add_subdirectory.
#
# The plugin runs in the compiler, not in the user's program, so it must not inherit that program's
# sanitizers, standard library, target or languages. It therefore gets a build of its own, which
# the project then uses as it would an installation.

set(LIGASE_CMAKE_ARGS "" CACHE STRING "Options for the configuration of the plugin's own build")

include(${CMAKE_CURRENT_LIST_DIR}/package/LigaseCompilers.cmake)

# Build for the LLVM of the project's compiler.
list(GET LIGASE_LLVM_VERSION 0 major)
set(llvm_option "")
_ligase_languages(languages)
foreach(language IN LISTS languages)
  _ligase_llvm_of(${CMAKE_CURRENT_SOURCE_DIR} ${language} own)
  if(own IN_LIST LIGASE_LLVM_VERSION)
    set(major ${own})
    file(REAL_PATH ${CMAKE_${language}_COMPILER} compiler)
    cmake_path(SET llvm_dir NORMALIZE ${compiler}/../../lib/cmake/llvm)
    if(EXISTS ${llvm_dir}/LLVMConfig.cmake)
      set(llvm_option -DLLVM_DIR=${llvm_dir})
    endif()
    break()
  endif()
endforeach()
_ligase_require_compilers(${CMAKE_CURRENT_SOURCE_DIR} ${major})

set(prefix ${CMAKE_CURRENT_BINARY_DIR}/llvm-${major})
string(REPLACE " Multi-Config" "" generator "${CMAKE_GENERATOR}")
set(isolated CC CXX CFLAGS CXXFLAGS LDFLAGS MAKEFLAGS CMAKE_BUILD_TYPE CMAKE_TOOLCHAIN_FILE)
list(TRANSFORM isolated PREPEND --unset=)
set(cmake ${CMAKE_COMMAND} -E env ${isolated} ${CMAKE_COMMAND})

message(STATUS "Configuring Ligase for LLVM ${major}")
execute_process(
  COMMAND ${cmake} -S ${CMAKE_CURRENT_SOURCE_DIR} -B ${prefix} -G ${generator}
          -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM} -DLIGASE_LLVM_VERSION=${major} ${llvm_option}
          ${LIGASE_CMAKE_ARGS}
  RESULT_VARIABLE failed OUTPUT_QUIET ERROR_VARIABLE errors)
if(failed)
  message(FATAL_ERROR "Ligase's own build cannot be configured:\n${errors}")
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS
     CMakeLists.txt cmake/* fortran/* lib/* rules/* runtime/* tools/*)
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
add_custom_command(
  OUTPUT ${prefix}/lib/Ligase.so
  COMMAND ${cmake} --build ${prefix} --parallel ${cores}
  COMMAND ${CMAKE_COMMAND} -E touch_nocreate ${prefix}/lib/Ligase.so
  DEPENDS ${sources}
  COMMENT "Building Ligase for LLVM ${major}"
  USES_TERMINAL VERBATIM)
add_custom_target(ligase-plugin DEPENDS ${prefix}/lib/Ligase.so)

# The plugin does not exist yet, so its sources stand for it.
set(_ligase_identity ${sources})
include(${prefix}/lib/cmake/Ligase/LigaseConfig.cmake)
add_dependencies(Ligase::Ligase ligase-plugin)
