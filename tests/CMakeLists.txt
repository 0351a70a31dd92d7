find_package(Catch2 2.13 REQUIRED)
find_package(Python3 3.9 REQUIRED COMPONENTS Interpreter)

add_library(catch-main STATIC CatchMain.cpp)
target_link_libraries(catch-main PUBLIC Catch2::Catch2)

add_subdirectory(lint)
add_subdirectory(offload)
add_subdirectory(runtime)

add_executable(unit-tests unit/DevicePlanTest.cpp unit/LegalityTest.cpp unit/NormalizeTest.cpp
               unit/PipelineTest.cpp unit/SolverTest.cpp unit/TextTest.cpp unit/TreePassTest.cpp)
target_link_libraries(unit-tests PRIVATE loopwright-small-integers loopwright-tools catch-main)
loopwright_header_set(catch ${STANDARD_HEADERS} <isl/cpp.h> <catch2/catch.hpp>)
target_link_libraries(headers-catch PRIVATE Catch2::Catch2)
loopwright_use_headers(unit-tests catch)
loopwright_use_headers(runtime-tests catch)
# These take far longer to optimise than to run.
foreach(target catch-main headers-catch runtime-tests unit-tests)
  target_compile_options(${target} PRIVATE -O0)
endforeach()
add_test(NAME unit COMMAND unit-tests)
set_tests_properties(unit PROPERTIES TIMEOUT 120)

# Runs `python3 ARGN`. `seconds` is a rough duration, by which ctest starts long tests first.
function(add_script_test name seconds)
  add_test(NAME ${name} COMMAND Python3::Interpreter -B ${ARGN}
           WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})
  set(environment
    LOOPWRIGHT=$<TARGET_FILE:loopwright>
    XDG_CACHE_HOME=${CMAKE_CURRENT_BINARY_DIR}/cache)
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${environment}" COST ${seconds} TIMEOUT 600)
endfunction()

function(add_python_test name seconds module)
  add_script_test(${name} ${seconds} -m ${module} ${ARGN})
endfunction()

# Each folder has an output folder of its own, as runs side by side would share lit's file of times.
find_program(LIT NAMES lit.py llvm-lit lit NAMES_PER_DIR REQUIRED
             HINTS ${LLVM_BINARY_DIR}/build/utils/lit ${LLVM_TOOLS_BINARY_DIR})
file(GLOB lit_entries CONFIGURE_DEPENDS lit/*)
foreach(entry ${lit_entries})
  cmake_path(GET entry FILENAME folder)
  if(IS_DIRECTORY ${entry} AND NOT folder STREQUAL "Inputs")
    add_script_test(lit-${folder} 10 ${LIT} --verbose --workers=1 ${entry}
                    --param=llvm_tools=${LLVM_TOOLS_BINARY_DIR}
                    --param=output=${CMAKE_CURRENT_BINARY_DIR}/lit/${folder})
  endif()
endforeach()
set_tests_properties(lit-difftest lit-verify PROPERTIES COST 100)

add_python_test(oracle-dependences 30 tests.oracle.check_dependences)
add_python_test(oracle-mixed 50 tests.oracle.check_mixed)
add_python_test(oracle-optimized 50 tests.oracle.check_optimized)
add_python_test(oracle-large 20 tests.oracle.check_large)
add_python_test(oracle-irregular 30 tests.oracle.check_irregular)
add_python_test(oracle-legality 10 tests.oracle.check_legality)
add_python_test(oracle-transformed 10 tests.oracle.check_transformed)
add_python_test(oracle-offloaded-cpu 20 tests.oracle.check_offloaded --device=cpu)
add_python_test(oracle-offloaded-gpu 15 tests.oracle.check_offloaded --device=gpu)

foreach(topic c_idioms cpp_idioms cpp_kinds files generated_code guards integers_and_control
              memory_kinds optimize restructuring text_preservation unusual_code)
  string(REPLACE "_" "-" name cli-${topic})
  add_python_test(${name} 5 unittest tests.cli.test_${topic})
endforeach()
add_python_test(cli-application-loops 20 unittest tests.cli.test_application_loops)
add_python_test(cli-compilers 10 unittest tests.cli.test_compilers)
add_python_test(cli-limits 10 unittest tests.cli.test_limits)
add_python_test(cli-deep-input 30 unittest tests.cli.test_deep_input)
foreach(topic definitions lowering reading)
  add_python_test(promise-${topic} 40 unittest tests.cli.test_promise_${topic})
endforeach()
add_python_test(pictures 30 unittest tests.pictures.test_graph tests.pictures.test_page)
add_python_test(oracle-spaces 20 tests.oracle.check_spaces)
foreach(topic advice command lanes omp_race omp_tasks out_of_bounds unsafe_pragma)
  string(REPLACE "_" "-" name checks-${topic})
  add_python_test(${name} 10 unittest tests.checks.test_${topic})
endforeach()
add_python_test(oracle-races 10 tests.oracle.check_races)
add_python_test(oracle-tasks 10 tests.oracle.check_tasks)
add_python_test(oracle-lanes 10 tests.oracle.check_lanes)
add_python_test(oracle-fixes 20 tests.oracle.check_fixes)
add_python_test(samples-cpu 30 unittest tests.cli.test_samples.CpuSampleTest)
add_python_test(samples-optimized 25 unittest tests.cli.test_samples.OptimizedSampleTest)
add_python_test(samples-gpu 25 unittest tests.cli.test_samples.GpuSampleTest)
foreach(topic arithmetic gaps names process)
  add_python_test(offload-${topic} 30 unittest tests.offload.test_${topic})
endforeach()
add_python_test(offload-graph 15 unittest tests.offload.test_graph)
add_python_test(offload-orders-cpu 40 unittest tests.offload.test_orders.CpuOrderTest)
add_python_test(offload-orders-gpu 60 unittest tests.offload.test_orders.GpuOrderTest)
add_python_test(offload-failures 60 unittest tests.offload.test_failures)
add_python_test(offload-simulator 35 unittest tests.offload.test_simulator)
add_python_test(lint-plugin 3 unittest tests.lint.test_own_code)
add_python_test(layers 1 unittest tests.lint.test_layers)
add_python_test(manual 90 unittest tests.docs.test_manual)
add_python_test(install-package 40 unittest tests.install.test_cmake_package)
add_python_test(install-reuse 2 unittest tests.install.test_reuse)
# It compiles all that differs from the last commit, which may be the whole tool.
add_python_test(install-clone 60 unittest tests.install.test_from_clone)
set_tests_properties(install-clone PROPERTIES TIMEOUT 2400)
