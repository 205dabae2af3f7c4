# Any C++20 compiler builds the plugin. Unless one is chosen, it is the clang that will load it.

function(ligase_default_compiler language variable driver)
  if(NOT DEFINED CMAKE_${language}_COMPILER AND NOT DEFINED ENV{${variable}})
    list(TRANSFORM LIGASE_LLVM_VERSION PREPEND ${driver}- OUTPUT_VARIABLE names)
    find_program(CMAKE_${language}_COMPILER NAMES ${names})
    if(NOT CMAKE_${language}_COMPILER)
      unset(CMAKE_${language}_COMPILER CACHE)
    endif()
  endif()
endfunction()

ligase_default_compiler(C CC clang)
ligase_default_compiler(CXX CXX clang++)
