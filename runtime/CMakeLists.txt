# The runtime becomes one bitcode file, which the plugin embeds. It is neither
# vectorised nor unrolled: that happens in the user's build, for the user's processor.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp *.c)
set(flags.cpp -std=c++20 -fno-exceptions -fno-rtti)
set(flags.c -fexceptions)
# A program's handler of GSL's errors may throw.
set(flags.Gsl -fexceptions)
set(flags -O2 -fPIC -fno-math-errno -fno-vectorize
          -fno-slp-vectorize -fno-unroll-loops -fno-strict-aliasing ${LIGASE_WARNINGS})

foreach(source ${sources})
  cmake_path(GET source STEM stem)
  cmake_path(GET source EXTENSION extension)
  string(REGEX MATCH "^Gsl" library ${stem})
  set(output ${CMAKE_CURRENT_BINARY_DIR}/${stem}.bc)
  add_custom_command(
    OUTPUT ${output}
    COMMAND ${LIGASE_CLANG} ${flags} ${flags${extension}} ${flags.${library}}
            -I ${CMAKE_CURRENT_SOURCE_DIR} -I ${PROJECT_SOURCE_DIR}/include -I ${LIGASE_GENERATED} -emit-llvm -MD -MF ${output}.d -c ${CMAKE_CURRENT_SOURCE_DIR}/${source} -o ${output}
    DEPENDS ${source} ligase-generated
    DEPFILE ${output}.d
    COMMAND_EXPAND_LISTS
    COMMENT "Compiling runtime/${source} to bitcode")
  list(APPEND pieces ${output})
endforeach()

add_custom_command(
  OUTPUT ${LIGASE_GENERATED}/Runtime.bc
  COMMAND ${LLVM_TOOLS_BINARY_DIR}/llvm-link ${pieces} -o ${LIGASE_GENERATED}/Runtime.bc
  DEPENDS ${pieces}
  COMMENT "Linking the runtime")
add_custom_target(ligase-runtime ALL DEPENDS ${LIGASE_GENERATED}/Runtime.bc)

# What the unit tests need, as native code.
set(native ${sources})
list(FILTER native EXCLUDE REGEX "^(models|mpi|special)/|(Rules|Library|Teams)\\.cpp$")
add_library(ligase-runtime-native STATIC EXCLUDE_FROM_ALL ${native})
target_include_directories(ligase-runtime-native PUBLIC . ${PROJECT_SOURCE_DIR}/include ${LIGASE_GENERATED})
target_compile_options(ligase-runtime-native PUBLIC -fno-strict-aliasing)
add_dependencies(ligase-runtime-native ligase-generated)
set_target_properties(ligase-runtime-native PROPERTIES EXPORT_COMPILE_COMMANDS OFF UNITY_BUILD OFF)

# Never built: it tells the linter how the sources are compiled.
add_library(ligase-runtime-lint OBJECT EXCLUDE_FROM_ALL ${sources})
target_link_libraries(ligase-runtime-lint PRIVATE ligase-runtime-native)
set_target_properties(ligase-runtime-lint PROPERTIES UNITY_BUILD OFF)
