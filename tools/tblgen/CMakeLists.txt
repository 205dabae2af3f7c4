add_executable(ligase-tblgen
  Expr.cpp Formula.cpp Legality.cpp Main.cpp PrintFunctions.cpp PrintManual.cpp PrintRules.cpp
  PrintTables.cpp PuttingOff.cpp Rule.cpp Shapes.cpp Signature.cpp Spelling.cpp Steps.cpp)
target_link_libraries(ligase-tblgen PRIVATE ligase-llvm LLVMTableGen LLVMSupport)
target_precompile_headers(ligase-tblgen PRIVATE
  <llvm/Support/FormatVariadic.h> <llvm/TableGen/Record.h>)
# It runs for milliseconds, so optimising it would only slow the build.
target_compile_options(ligase-tblgen PRIVATE -O0)
