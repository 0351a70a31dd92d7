# loopwright_offload(TARGET SOURCES FILE... [FUNCTION NAME] [OPTIONS OPTION...])
# loopwright_optimize(TARGET SOURCES FILE... [FUNCTION NAME] [OPTIONS OPTION...])
#
# The target is built from rewritten copies of the files, in place of the files if it lists them. A
# copy is made anew when its source, a header, the target's flags or Loopwright changes.
cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.25)

function(loopwright_offload target)
  _loopwright_rewrite(offload ${target} ${ARGN})
endfunction()

function(loopwright_optimize target)
  _loopwright_rewrite(optimize ${target} ${ARGN})
endfunction()

# The -std flags, of which the last counts: the target's own, then those that its features need.
function(_loopwright_standard result target language)
  string(TOLOWER ${language} feature)
  string(REPLACE "xx" "++" dialect ${feature})
  string(REGEX REPLACE "^c" "gnu" extended ${dialect})
  set(extensions "$<TARGET_PROPERTY:${target},${language}_EXTENSIONS>")
  set(flag "-std=$<IF:$<OR:$<STREQUAL:${extensions},>,$<BOOL:${extensions}>>,${extended},${dialect}>")
  set(own "$<TARGET_PROPERTY:${target},${language}_STANDARD>")
  set(own "$<IF:$<BOOL:${own}>,${own},${CMAKE_${language}_STANDARD_DEFAULT}>")
  set(flags "${flag}${own}")
  foreach(year 11 14 17 20 23)
    set(needed "$<IN_LIST:${feature}_std_${year},$<TARGET_PROPERTY:${target},COMPILE_FEATURES>>")
    # 90, 98 and 99 are of the last century.
    set(later "$<OR:$<VERSION_GREATER:${year},${own}>,$<VERSION_GREATER:${own},89>>")
    string(APPEND flags "\n$<$<AND:${needed},${later}>:${flag}${year}>")
  endforeach()
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

# The values of a generator expression, each on a line behind the prefix.
function(_loopwright_append_lines variable prefix values)
  set(lines "$<JOIN:${values},\n${prefix}>")
  set(${variable} "${${variable}}\n$<$<NOT:$<STREQUAL:${lines},>>:${prefix}${lines}>" PARENT_SCOPE)
endfunction()

# The command that compiles the source, in CMake's order and in the form that
# LoopwrightDatabase.cmake reads.
function(_loopwright_command result target source language)
  foreach(property COMPILE_DEFINITIONS INCLUDE_DIRECTORIES COMPILE_OPTIONS COMPILE_FLAGS)
    # The source's values pass through the target, since a comma in them would end an argument here.
    get_property(own SOURCE "${source}" PROPERTY ${property})
    string(MAKE_C_IDENTIFIER "LOOPWRIGHT_${property}_${source}" holder)
    set_property(TARGET ${target} PROPERTY ${holder} "${own}")
    set(source_${property} "$<GENEX_EVAL:$<TARGET_PROPERTY:${target},${holder}>>")
    set(target_${property} "$<TARGET_PROPERTY:${target},${property}>")
  endforeach()

  set(command "${CMAKE_${language}_COMPILER}\nSHELL:${CMAKE_${language}_COMPILER_ARG1}")
  if(CMAKE_${language}_COMPILER_TARGET AND CMAKE_${language}_COMPILE_OPTIONS_TARGET)
    string(APPEND command "\n--target=${CMAKE_${language}_COMPILER_TARGET}")
  endif()
  foreach(root IN LISTS CMAKE_SYSROOT CMAKE_SYSROOT_COMPILE)
    string(APPEND command "\n--sysroot=${root}")
  endforeach()
  _loopwright_append_lines(command -D "${target_COMPILE_DEFINITIONS}")
  _loopwright_append_lines(command -D "${source_COMPILE_DEFINITIONS}")
  _loopwright_append_lines(command -I "${source_INCLUDE_DIRECTORIES}")
  _loopwright_append_lines(command -I "${target_INCLUDE_DIRECTORIES}")
  string(APPEND command "\nSHELL:${CMAKE_${language}_FLAGS}")
  foreach(configuration ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
    string(TOUPPER ${configuration} upper)
    string(REPLACE ">" "$<ANGLE-R>" flags "${CMAKE_${language}_FLAGS_${upper}}")
    string(APPEND command "\n$<$<CONFIG:${configuration}>:SHELL:${flags}>")
  endforeach()
  _loopwright_standard(standard ${target} ${language})
  string(APPEND command "\n${standard}\nSHELL:${target_COMPILE_FLAGS}")
  _loopwright_append_lines(command "" "${target_COMPILE_OPTIONS}")
  string(APPEND command "\nSHELL:${source_COMPILE_FLAGS}")
  _loopwright_append_lines(command "" "${source_COMPILE_OPTIONS}")

  get_property(skips SOURCE "${source}" PROPERTY SKIP_PRECOMPILE_HEADERS)
  if(NOT skips)
    set(other "$<TARGET_PROPERTY:${target},PRECOMPILE_HEADERS_REUSE_FROM>")
    set(owner "$<IF:$<BOOL:${other}>,${other},${target}>")
    set(used "$<NOT:$<BOOL:$<TARGET_PROPERTY:${target},DISABLE_PRECOMPILE_HEADERS>>>")
    _loopwright_append_lines(command PCH:
                             "$<${used}:$<TARGET_PROPERTY:${owner},PRECOMPILE_HEADERS>>")
  endif()
  set(${result} "${command}\n" PARENT_SCOPE)
endfunction()

function(_loopwright_drop_source target source)
  get_property(listed TARGET ${target} PROPERTY SOURCES)
  set(kept "")
  foreach(entry IN LISTS listed)
    cmake_path(ABSOLUTE_PATH entry NORMALIZE OUTPUT_VARIABLE path)
    if(NOT path STREQUAL source)
      list(APPEND kept "${entry}")
    endif()
  endforeach()
  set_property(TARGET ${target} PROPERTY SOURCES "${kept}")
endfunction()

function(_loopwright_rewrite command target)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" FUNCTION "SOURCES;OPTIONS")
  if(NOT TARGET ${target} OR NOT ARG_SOURCES OR ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "usage: loopwright_${command}(TARGET SOURCES FILE... [FUNCTION NAME] [OPTIONS OPTION...])")
  endif()
  get_property(home TARGET ${target} PROPERTY SOURCE_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    message(FATAL_ERROR "loopwright_${command} must be called in the directory that makes '${target}'")
  endif()
  if(ARG_FUNCTION)
    list(APPEND ARG_OPTIONS "--function=${ARG_FUNCTION}")
  endif()

  foreach(source IN LISTS ARG_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    cmake_path(GET source FILENAME name)
    cmake_path(GET source PARENT_PATH directory)
    get_source_file_property(language "${source}" LANGUAGE)
    if(NOT language)
      set(language CXX)
      if(name MATCHES "\\.c$")
        set(language C)
      endif()
    endif()
    # Sources in two folders may have one name.
    string(SHA1 unique "${source}")
    string(SUBSTRING ${unique} 0 8 unique)
    set(folder "${CMAKE_CURRENT_BINARY_DIR}/loopwright/${target}/${unique}")
    set(copy "${folder}/${name}")

    set(database "${folder}/flags$<CONFIG>")
    set(compiler_directory "${CMAKE_CURRENT_BINARY_DIR}")
    if(CMAKE_GENERATOR MATCHES "Ninja")
      set(compiler_directory "${CMAKE_BINARY_DIR}")
    endif()
    _loopwright_command(compile ${target} "${source}" ${language})
    file(GENERATE OUTPUT "${database}/command.txt" CONTENT "${compile}"
         CONDITION $<COMPILE_LANGUAGE:${language}> TARGET ${target})
    add_custom_command(OUTPUT "${copy}"
      COMMAND "${CMAKE_COMMAND}" "-DFOLDER=${database}" "-DDIRECTORY=${compiler_directory}"
              "-DSOURCE=${source}" -P "${CMAKE_CURRENT_FUNCTION_LIST_DIR}/LoopwrightDatabase.cmake"
      COMMAND Loopwright::loopwright ${command} "${source}" -p "${database}"
              -o "${copy}" --depfile "${copy}.d" ${ARG_OPTIONS}
      DEPENDS Loopwright::loopwright "${source}" "${database}/command.txt"
      DEPFILE "${copy}.d"
      COMMENT "loopwright ${command} ${name}"
      VERBATIM)

    foreach(property COMPILE_DEFINITIONS INCLUDE_DIRECTORIES COMPILE_OPTIONS COMPILE_FLAGS
                     SKIP_PRECOMPILE_HEADERS)
      get_property(own SOURCE "${source}" PROPERTY ${property})
      set_property(SOURCE "${copy}" PROPERTY ${property} ${own})
    endforeach()
    set_property(SOURCE "${copy}" PROPERTY LANGUAGE ${language})
    set_property(SOURCE "${copy}" APPEND PROPERTY COMPILE_OPTIONS "-iquote${directory}")
    _loopwright_drop_source(${target} "${source}")
    target_sources(${target} PRIVATE "${copy}")

    set(library Loopwright::runtime)
    if(command STREQUAL "optimize")
      find_package(OpenMP REQUIRED COMPONENTS ${language})
      set(library OpenMP::OpenMP_${language})
    endif()
    # target_link_libraries would clash with one of its two signatures, whichever the user has.
    set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${library})
    get_property(type TARGET ${target} PROPERTY TYPE)
    if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
      set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<LINK_ONLY:${library}>)
    endif()
  endforeach()
endfunction()

cmake_policy(POP)
