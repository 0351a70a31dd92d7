# loopwright_offload(TARGET SOURCES FILE... [FUNCTION NAME] [OPTIONS OPTION...])
# loopwright_optimize(TARGET SOURCES FILE... [FUNCTION NAME] [OPTIONS OPTION...])
#
# The target compiles those files through `loopwright launch`. Each call puts one launcher in front
# of the target's others, which hands on the files that it was not given.
cmake_policy(PUSH)
cmake_policy(VERSION 3.20...3.25)

function(loopwright_offload target)
  _loopwright_launch(offload ${target} ${ARGN})
endfunction()

function(loopwright_optimize target)
  _loopwright_launch(optimize ${target} ${ARGN})
endfunction()

function(_loopwright_launch command target)
  cmake_parse_arguments(PARSE_ARGV 2 ARG "" FUNCTION "SOURCES;OPTIONS")
  if(NOT TARGET ${target} OR NOT ARG_SOURCES OR ARG_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR
      "usage: loopwright_${command}(TARGET SOURCES FILE... [FUNCTION NAME] [OPTIONS OPTION...])")
  endif()
  get_property(home TARGET ${target} PROPERTY SOURCE_DIR)
  if(NOT home STREQUAL CMAKE_CURRENT_SOURCE_DIR)
    message(FATAL_ERROR "loopwright_${command} must be called in the directory that makes '${target}'")
  endif()

  get_target_property(tool Loopwright::loopwright LOCATION)
  set(launcher "${tool}" launch --remarks ${ARG_OPTIONS})
  set(library Threads::Threads)
  if(command STREQUAL "offload")
    list(APPEND launcher --offload)
    set(library Loopwright::runtime)
  endif()
  if(ARG_FUNCTION)
    list(APPEND launcher "--function=${ARG_FUNCTION}")
  endif()
  # Make does not compile a file again when only its launcher has changed, so this file changes too.
  string(SHA1 digest "${ARG_SOURCES}")
  set(stamp "${CMAKE_CURRENT_BINARY_DIR}/loopwright/${target}-${digest}")
  string(SHA1 digest "${launcher}")
  file(CONFIGURE OUTPUT "${stamp}" CONTENT "${digest}")

  foreach(source IN LISTS ARG_SOURCES)
    cmake_path(ABSOLUTE_PATH source NORMALIZE)
    list(APPEND launcher "--only=${source}")
    target_sources(${target} PRIVATE "${source}")
    set_property(SOURCE "${source}" APPEND PROPERTY OBJECT_DEPENDS "${tool}" "${stamp}")
  endforeach()
  foreach(language C CXX)
    get_property(others TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER)
    set_property(TARGET ${target} PROPERTY ${language}_COMPILER_LAUNCHER ${launcher} ${others})
  endforeach()

  # target_link_libraries would clash with one of its two signatures, whichever the user has.
  set_property(TARGET ${target} APPEND PROPERTY LINK_LIBRARIES ${library})
  get_property(type TARGET ${target} PROPERTY TYPE)
  if(type MATCHES "^(STATIC|OBJECT)_LIBRARY$")
    set_property(TARGET ${target} APPEND PROPERTY INTERFACE_LINK_LIBRARIES $<LINK_ONLY:${library}>)
  endif()
endfunction()

cmake_policy(POP)
