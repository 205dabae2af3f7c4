file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
add_library(Ligase MODULE ${sources})
set_target_properties(Ligase PROPERTIES
  PREFIX "" CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
  string(REGEX MATCH "^[^/]+" group ${source})
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
endforeach()
target_include_directories(Ligase PRIVATE . ${PROJECT_SOURCE_DIR}/runtime ${PROJECT_SOURCE_DIR}/include
                           ${LIGASE_GENERATED})
target_compile_definitions(Ligase PRIVATE LIGASE_VERSION="${PROJECT_VERSION}")
# The compiler that loads the plugin provides LLVM.
target_link_libraries(Ligase PRIVATE ligase-llvm)
target_precompile_headers(Ligase PRIVATE
  <llvm/Analysis/LoopInfo.h> <llvm/Analysis/ValueTracking.h> <llvm/IR/Dominators.h>
  <llvm/IR/IRBuilder.h> <llvm/IR/InstVisitor.h> <llvm/IR/IntrinsicInst.h> <llvm/IR/Module.h>
  <llvm/IR/PassManager.h> <llvm/Transforms/Utils/Local.h> <map> <unordered_map>)

# Clang and lld are not instrumented, so the sanitizer's library must be loaded before them. LLVM's
# headers would poison its allocators, whose other half does not know of that.
if(LIGASE_SANITIZE)
  target_compile_options(Ligase PRIVATE -fsanitize=address -fno-omit-frame-pointer -g1 -UNDEBUG)
  target_link_options(Ligase PRIVATE -fsanitize=address)
  execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libasan.so
                  OUTPUT_VARIABLE sanitizer OUTPUT_STRIP_TRAILING_WHITESPACE)
  file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/bin/sanitized-clang CONTENT "#!/bin/sh
LD_PRELOAD='${sanitizer}' ASAN_OPTIONS=detect_leaks=0:allow_user_poisoning=0:abort_on_error=1 \\
  exec '${LIGASE_CLANG}' \"$@\"
" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
endif()
add_dependencies(Ligase ligase-generated ligase-runtime)

set_source_files_properties(Library/Bitcode.cpp PROPERTIES
  COMPILE_DEFINITIONS LIGASE_BITCODE="${LIGASE_GENERATED}/Runtime.bc"
  OBJECT_DEPENDS ${LIGASE_GENERATED}/Runtime.bc
  SKIP_PRECOMPILE_HEADERS ON)
