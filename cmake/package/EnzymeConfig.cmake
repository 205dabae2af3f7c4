# Stands in for Enzyme's package in a project that sets Enzyme_DIR to this folder. No search leads
# here, so an installation of Enzyme itself is never hidden.

include(CMakeFindDependencyMacro)
find_dependency(Ligase CONFIG PATHS "${CMAKE_CURRENT_LIST_DIR}/../../cmake/Ligase" NO_DEFAULT_PATH)

if(NOT TARGET ClangEnzymeFlags)
  add_library(ClangEnzymeFlags INTERFACE IMPORTED)
  target_link_libraries(ClangEnzymeFlags INTERFACE Ligase::Ligase)
  add_library(LLDEnzymeFlags INTERFACE IMPORTED)
  target_link_libraries(LLDEnzymeFlags INTERFACE Ligase::LTO)
endif()
