file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
add_library(Ligase MODULE ${sources})
set_target_properties(Ligase PROPERTIES
  PREFIX "" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  string(REGEX MATCH "^[^/]+" group ${source})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
target_include_directories(Ligase PRIVATE . ${PROJECT_SOURCE_DIR}/runtime ${LIGASE_GENERATED})
target_compile_definitions(Ligase PRIVATE LIGASE_VERSION="${PROJECT_VERSION}")
# The compiler that loads the plugin provides LLVM.
target_link_libraries(Ligase PRIVATE ligase-llvm)
target_precompile_headers(Ligase PRIVATE
  <llvm/Analysis/LoopInfo.h> <llvm/Analysis/ValueTracking.h> <llvm/IR/Dominators.h>
  <llvm/IR/IRBuilder.h> <llvm/IR/InstVisitor.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h>
  <llvm/IR/PassManager.h> <llvm/Transforms/Utils/Local.h> <map> <unordered_map>)
add_dependencies(Ligase ligase-generated ligase-runtime)

set_source_files_properties(Library/Bitcode.cpp PROPERTIES
  COMPILE_DEFINITIONS LIGASE_BITCODE="${LIGASE_GENERATED}/Runtime.bc"
  OBJECT_DEPENDS ${LIGASE_GENERATED}/Runtime.bc
  SKIP_PRECOMPILE_HEADERS ON)
