# The Fortran modules hold interfaces and markers alone, so they compile to no code.

find_program(LIGASE_FLANG NAMES flang flang-new HINTS ${LLVM_TOOLS_BINARY_DIR} NO_DEFAULT_PATH)
add_custom_target(ligase-fortran ALL)
if(NOT LIGASE_FLANG)
  message(STATUS "Leaving out the Fortran modules: they need flang ${LLVM_VERSION_MAJOR}")
  return()
endif()

set(folder ${PROJECT_BINARY_DIR}/${LIGASE_PRIVATE_DIR})

# ligase_fortran_modules(SOURCE MODULE...)
function(ligase_fortran_modules source)
  list(TRANSFORM ARGN REPLACE ".+" "${folder}/\\0.mod" OUTPUT_VARIABLE modules)
  add_custom_command(
    OUTPUT ${modules}
    COMMAND ${LIGASE_FLANG} -fsyntax-only $<$<BOOL:${LIGASE_WERROR}>:-Werror> -module-dir ${folder}
            ${CMAKE_CURRENT_SOURCE_DIR}/${source}
    # Flang leaves a module alone if its contents are the same.
    COMMAND ${CMAKE_COMMAND} -E touch_nocreate ${modules}
    DEPENDS ${source}
    COMMAND_EXPAND_LISTS
    COMMENT "Compiling fortran/${source}")
  target_sources(ligase-fortran PRIVATE ${modules})
  install(FILES ${modules} DESTINATION ${LIGASE_PRIVATE_DIR})
endfunction()

ligase_fortran_modules(ligase.f90 ligase)
ligase_fortran_modules(enzyme.f90 enzyme enzyme_function_hooks)
