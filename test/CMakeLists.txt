add_executable(tuned-test EXCLUDE_FROM_ALL unit/TunedTest.cpp)
target_link_libraries(tuned-test PRIVATE ligase-runtime-native openblas)
set_target_properties(tuned-test PROPERTIES UNITY_BUILD OFF)

# The plugin with one more handler, which is the example of docs/adding-a-handler.md.
add_library(LigaseExample MODULE EXCLUDE_FROM_ALL inspect/Inputs/ProductHandler.cpp $<TARGET_OBJECTS:Ligase>)
set_target_properties(LigaseExample PROPERTIES PREFIX "" UNITY_BUILD OFF CXX_VISIBILITY_PRESET hidden
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
target_include_directories(LigaseExample PRIVATE $<TARGET_PROPERTY:Ligase,INCLUDE_DIRECTORIES>)
target_link_libraries(LigaseExample PRIVATE ligase-llvm)
add_dependencies(LigaseExample Ligase)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_custom_target(test-tools)
add_dependencies(test-tools Ligase LigaseExample ligase-tblgen ligase-fortran tuned-test)
if(TARGET LigaseClang)
  add_dependencies(test-tools LigaseClang)
endif()
