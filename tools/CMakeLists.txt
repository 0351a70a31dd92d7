loopwright_layer(loopwright-tools
  SOURCES Batch.cpp Diagnostics.cpp Output.cpp Report.cpp ReportJson.cpp ReportText.cpp
  USES loopwright-codegen loopwright-frontend llvm-support)
target_precompile_headers(loopwright-tools REUSE_FROM loopwright-polyhedral)

add_executable(loopwright Main.cpp)
target_link_libraries(loopwright PRIVATE loopwright-tools)
add_dependencies(loopwright loopwright-runtime)
target_compile_definitions(loopwright PRIVATE
  LOOPWRIGHT_VERSION="${PROJECT_VERSION}"
  LOOPWRIGHT_RUNTIME_INCLUDE="${PROJECT_SOURCE_DIR}/runtime/include"
  LOOPWRIGHT_RUNTIME_LIBRARIES="$<TARGET_FILE_DIR:loopwright-runtime>")
