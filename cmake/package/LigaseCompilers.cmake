# Whether a project's compilers can load the plugin.

# The languages that get the plugin.
function(_ligase_languages result)
  if(NOT DEFINED LIGASE_LANGUAGES)
    set(LIGASE_LANGUAGES C CXX Fortran)
  endif()
  set(${result} ${LIGASE_LANGUAGES} PARENT_SCOPE)
endfunction()

# The major version of the LLVM in a directory's compiler, or 0 if it is neither clang nor flang.
function(_ligase_llvm_of directory language result)
  get_directory_property(id DIRECTORY "${directory}" DEFINITION CMAKE_${language}_COMPILER_ID)
  get_directory_property(version DIRECTORY "${directory}" DEFINITION CMAKE_${language}_COMPILER_VERSION)
  set(${result} 0 PARENT_SCOPE)
  if(id MATCHES "^(Clang|LLVMFlang)$" AND version MATCHES "^[0-9]+")
    set(${result} ${CMAKE_MATCH_0} PARENT_SCOPE)
  endif()
endfunction()

# Why the compilers of a directory cannot load a plugin for LLVM `major`. Empty if they can.
function(_ligase_objection directory major result)
  set(driver_C clang)
  set(driver_CXX clang++)
  set(driver_Fortran flang)
  set(strangers "")
  set(options "")
  _ligase_languages(languages)
  foreach(language IN LISTS languages)
    foreach(fact LOADED ID VERSION)
      get_directory_property(${fact} DIRECTORY "${directory}" DEFINITION CMAKE_${language}_COMPILER_${fact})
    endforeach()
    _ligase_llvm_of("${directory}" ${language} own)
    if(LOADED AND NOT own EQUAL major)
      string(REPLACE CXX C++ name ${language})
      list(APPEND strangers "the ${name} compiler is ${ID} ${VERSION}")
      string(APPEND options " -DCMAKE_${language}_COMPILER=${driver_${language}}-${major}")
    endif()
  endforeach()
  set(text "")
  if(strangers)
    list(JOIN strangers " and " strangers)
    string(CONCAT text
      "Ligase is a plugin for clang and flang ${major}, but ${strangers}. Configure a new build folder with\n"
      " ${options}\n"
      "or, if a language needs no derivatives, set LIGASE_LANGUAGES to those that do.")
  endif()
  set(${result} "${text}" PARENT_SCOPE)
endfunction()

function(_ligase_require_compilers directory major)
  _ligase_objection("${directory}" ${major} objection)
  if(objection)
    message(FATAL_ERROR "${objection}")
  endif()
endfunction()
