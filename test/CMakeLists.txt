add_executable(tuned-test EXCLUDE_FROM_ALL unit/TunedTest.cpp)
target_link_libraries(tuned-test PRIVATE ligase-runtime-native openblas)

configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
add_custom_target(test-tools DEPENDS Ligase ligase-tblgen tuned-test)
