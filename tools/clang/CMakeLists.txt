find_path(LIGASE_CLANG_INCLUDE_DIR clang/Frontend/FrontendPluginRegistry.h
          HINTS ${LLVM_INCLUDE_DIRS} NO_DEFAULT_PATH)
if(NOT LIGASE_CLANG_INCLUDE_DIR)
  message(STATUS "Leaving out LigaseClang.so: it needs Clang's headers "
                 "(libclang-${LLVM_VERSION_MAJOR}-dev on Debian)")
  set(LIGASE_HAS_CLANG_PLUGIN FALSE PARENT_SCOPE)
  return()
endif()
set(LIGASE_HAS_CLANG_PLUGIN TRUE PARENT_SCOPE)

add_library(LigaseClang MODULE Attributes.cpp Plugin.cpp)
set_target_properties(LigaseClang PROPERTIES PREFIX "")
target_include_directories(LigaseClang PRIVATE ${PROJECT_SOURCE_DIR}/lib)
target_include_directories(LigaseClang SYSTEM PRIVATE ${LIGASE_CLANG_INCLUDE_DIR})
target_compile_definitions(LigaseClang PRIVATE LIGASE_PRIVATE_DIR="${LIGASE_PRIVATE_DIR}")
# The compiler that loads the module provides Clang and LLVM.
target_link_libraries(LigaseClang PRIVATE ligase-llvm ${CMAKE_DL_LIBS})
# It does little, and Clang's headers are slow to optimise.
target_compile_options(LigaseClang PRIVATE -O0)
install(TARGETS LigaseClang LIBRARY DESTINATION lib)
