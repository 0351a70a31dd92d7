# The page of `deps --format=html` is compiled in as one string.
foreach(part html css js)
  file(READ page/page.${part} PAGE_${part})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page/page.${part})
endforeach()
string(CONFIGURE "${PAGE_html}" PAGE @ONLY)
file(CONFIGURE OUTPUT Page.inc CONTENT "R\"page(@PAGE@)page\"\n" @ONLY)

loopwright_layer(loopwright-tools
  SOURCES Batch.cpp Diagnostics.cpp Output.cpp Report.cpp ReportGraph.cpp ReportHtml.cpp
          ReportJson.cpp ReportText.cpp
  USES loopwright-codegen loopwright-frontend llvm-support)
target_include_directories(loopwright-tools PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
target_precompile_headers(loopwright-tools REUSE_FROM loopwright-polyhedral)

add_executable(loopwright Main.cpp)
target_link_libraries(loopwright PRIVATE loopwright-tools)
add_dependencies(loopwright loopwright-runtime)
target_compile_definitions(loopwright PRIVATE
  LOOPWRIGHT_VERSION="${PROJECT_VERSION}"
  LOOPWRIGHT_RUNTIME_INCLUDE="${PROJECT_SOURCE_DIR}/runtime/include"
  LOOPWRIGHT_RUNTIME_LIBRARIES="$<TARGET_FILE_DIR:loopwright-runtime>")
