loopwright_layer(loopwright-frontend
  SOURCES frontend/ExpressionReader.cpp frontend/Frontend.cpp frontend/StatementReader.cpp
          frontend/VariableFlow.cpp
  USES loopwright-ir clang-tooling)
target_compile_definitions(loopwright-frontend PRIVATE
  LOOPWRIGHT_RESOURCE_DIR="${CLANG_RESOURCE_DIR}")

loopwright_layer(loopwright-analyzer
  SOURCES AffineReader.cpp DependenceAnalysis.cpp LoopDomain.cpp ModelBuilder.cpp Regions.cpp
          Subscripts.cpp Vectors.cpp
  USES loopwright-polyhedral)
target_precompile_headers(loopwright-analyzer REUSE_FROM loopwright-polyhedral)
