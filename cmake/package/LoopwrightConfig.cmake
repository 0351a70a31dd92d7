# Gives the targets Loopwright::loopwright and Loopwright::runtime, and the functions
# loopwright_offload and loopwright_optimize.
if(CMAKE_VERSION VERSION_LESS 3.20)
  set(Loopwright_FOUND FALSE)
  set(Loopwright_NOT_FOUND_MESSAGE "Loopwright needs CMake 3.20 to track the headers of a source")
  return()
endif()

include(CMakeFindDependencyMacro)
find_dependency(OpenCL)
find_dependency(Threads)
include("${CMAKE_CURRENT_LIST_DIR}/LoopwrightTargets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/LoopwrightRewrite.cmake")
