# An executable of its own: PoCL crashes in a process that links clang-cpp.
add_executable(runtime-tests
  CommandTest.cpp
  DeviceTest.cpp
  OpenCLSpy.cpp
  ProcessTest.cpp
  Support.cpp)
target_compile_definitions(runtime-tests PRIVATE CL_TARGET_OPENCL_VERSION=120)
target_link_libraries(runtime-tests PRIVATE loopwright-runtime catch-main)

# These calls pass through OpenCLSpy.cpp on their way to the driver.
foreach(call
    clBuildProgram clCreateBuffer clEnqueueMigrateMemObjects clEnqueueNDRangeKernel
    clEnqueueUnmapMemObject clFinish clFlush clGetDeviceInfo clGetEventInfo clGetPlatformIDs
    clReleaseEvent clWaitForEvents)
  target_link_options(runtime-tests PRIVATE "LINKER:--wrap=${call}")
endforeach()

# The runtime reads its variables once, so each setting takes a process. The tests use a CPU device
# because they expect unified memory.
function(add_runtime_test name tags)
  add_test(NAME runtime-${name} COMMAND runtime-tests ${tags})
  set(environment
    LOOPWRIGHT_DEVICE=cpu
    XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache
    LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/driver-leaks.supp:print_suppressions=0
    ${ARGN})
  set_tests_properties(runtime-${name} PROPERTIES ENVIRONMENT "${environment}" TIMEOUT 120)
endfunction()

add_runtime_test(shared "[device],[sharing]" LOOPWRIGHT_FALLBACK=never LOOPWRIGHT_TRANSFERS=auto)
add_runtime_test(copied "[device]" LOOPWRIGHT_FALLBACK=never LOOPWRIGHT_TRANSFERS=copy)
add_runtime_test(in-order "[device]" LOOPWRIGHT_FALLBACK=never LOOPWRIGHT_TRANSFERS=copy
  LOOPWRIGHT_QUEUES=3 LOOPWRIGHT_TIMEOUT_MS=60000)
add_runtime_test(processes "[process]" LOOPWRIGHT_FALLBACK=host LOOPWRIGHT_TRANSFERS=auto)

add_test(NAME runtime-layers
         COMMAND Python3::Interpreter ${CMAKE_CURRENT_SOURCE_DIR}/check_layers.py ${CMAKE_NM}
                 $<TARGET_FILE:loopwright-runtime> ${PROJECT_SOURCE_DIR}/runtime)
set_tests_properties(runtime-layers PROPERTIES TIMEOUT 120)
