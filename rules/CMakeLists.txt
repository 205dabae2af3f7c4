set(LIGASE_GENERATED ${PROJECT_BINARY_DIR}/generated)
set(LIGASE_GENERATED ${LIGASE_GENERATED} PARENT_SCOPE)
file(MAKE_DIRECTORY ${LIGASE_GENERATED})
file(GLOB records CONFIGURE_DEPENDS *.td)

function(ligase_tablegen backend name)
  add_custom_command(
    OUTPUT ${LIGASE_GENERATED}/${name}
    COMMAND ligase-tblgen --gen-${backend} ${ARGN} --write-if-changed
            -I ${CMAKE_CURRENT_SOURCE_DIR} ${CMAKE_CURRENT_SOURCE_DIR}/Rules.td
            -o ${LIGASE_GENERATED}/${name}
    DEPENDS ligase-tblgen ${records}
    COMMENT "Generating ${name}")
  set(outputs ${outputs} ${LIGASE_GENERATED}/${name} PARENT_SCOPE)
endfunction()

# Each file of routines is a family with outputs of its own, so that a change to one record
# recompiles only the part of the runtime that includes those.
foreach(file ${records})
  cmake_path(GET file STEM family)
  if(family MATCHES "^(Blas|Extensions|Lapack)")
    ligase_tablegen(rules ${family}Rules.inc --family=${family})
    ligase_tablegen(library ${family}Library.inc --family=${family})
  endif()
endforeach()
ligase_tablegen(routine-table Routines.inc)
ligase_tablegen(function-table MathFunctions.inc)
ligase_tablegen(signatures signatures.json)
add_custom_target(ligase-generated ALL DEPENDS ${outputs})

# The page is committed, and a test checks that it is current.
add_custom_target(routines-page
  COMMAND ligase-tblgen --gen-manual -I ${CMAKE_CURRENT_SOURCE_DIR}
          ${CMAKE_CURRENT_SOURCE_DIR}/Rules.td -o ${PROJECT_SOURCE_DIR}/docs/routines.md)
