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

# What the compiler gets for the source, one flag on each line.
function(_loopwright_flags result target source language)
  _loopwright_standard(flags ${target} ${language})
  separate_arguments(words NATIVE_COMMAND "${CMAKE_${language}_FLAGS}")
  list(JOIN words "\n" lines)
  string(APPEND flags "\n${lines}")
  foreach(configuration ${CMAKE_BUILD_TYPE} ${CMAKE_CONFIGURATION_TYPES})
    string(TOUPPER ${configuration} upper)
    separate_arguments(words NATIVE_COMMAND "${CMAKE_${language}_FLAGS_${upper}}")
    list(JOIN words "\n" lines)
    string(APPEND flags "\n$<$<CONFIG:${configuration}>:${lines}>")
  endforeach()
  set(properties COMPILE_DEFINITIONS INCLUDE_DIRECTORIES COMPILE_OPTIONS)
  set(prefixes -D -I "")
  foreach(property prefix IN ZIP_LISTS properties prefixes)
    # The source's values pass through the target, since a comma in them would end an argument here.
    get_property(own SOURCE "${source}" PROPERTY ${property})
    string(MAKE_C_IDENTIFIER "LOOPWRIGHT_${property}_${source}" holder)
    set_property(TARGET ${target} PROPERTY ${holder} "${own}")
    foreach(values "$<TARGET_PROPERTY:${target},${property}>"
                   "$<GENEX_EVAL:$<TARGET_PROPERTY:${target},${holder}>>")
      set(lines "$<JOIN:${values},\n${prefix}>")
      string(APPEND flags "\n$<$<NOT:$<STREQUAL:${lines},>>:${prefix}${lines}>")
    endforeach()
  endforeach()
  set(${result} "${flags}\n" PARENT_SCOPE)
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

    # Clang tools read this file where there is no compile_commands.json.
    _loopwright_flags(flags ${target} "${source}" ${language})
    file(GENERATE OUTPUT "${folder}/flags$<CONFIG>/compile_flags.txt" CONTENT "${flags}"
         CONDITION $<COMPILE_LANGUAGE:${language}> TARGET ${target})
    add_custom_command(OUTPUT "${copy}"
      COMMAND Loopwright::loopwright ${command} "${source}" -p "${folder}/flags$<CONFIG>"
              -o "${copy}" --depfile "${copy}.d" ${ARG_OPTIONS}
      DEPENDS Loopwright::loopwright "${source}" "${folder}/flags$<CONFIG>/compile_flags.txt"
      DEPFILE "${copy}.d"
      COMMENT "loopwright ${command} ${name}"
      VERBATIM)

    foreach(property COMPILE_DEFINITIONS INCLUDE_DIRECTORIES COMPILE_OPTIONS COMPILE_FLAGS)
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
