add_executable(tuned-test EXCLUDE_FROM_ALL unit/TunedTest.cpp)
target_link_libraries(tuned-test PRIVATE ligase-runtime-native openblas)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_custom_target(test-tools)
add_dependencies(test-tools Ligase ligase-tblgen ligase-fortran tuned-test)
if(TARGET LigaseClang)
  add_dependencies(test-tools LigaseClang)
endif()
