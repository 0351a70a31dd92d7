loopwright_layer(loopwright-codegen
  SOURCES Code.cpp FinalValues.cpp Footprint.cpp HostArithmetic.cpp IslExprs.cpp LoopGenerator.cpp
          Names.cpp Printer.cpp SourceText.cpp
          offload/Buffers.cpp offload/HostFunction.cpp offload/KernelLowering.cpp
          offload/KernelSource.cpp
          offload/Offload.cpp offload/RegisterLowering.cpp offload/StatementLowering.cpp
          offload/TaskGraph.cpp offload/Vectorizer.cpp
          rewrite/Guard.cpp rewrite/LoopHeaders.cpp rewrite/NestText.cpp rewrite/Rewrite.cpp
  USES loopwright-transforms)
target_precompile_headers(loopwright-codegen REUSE_FROM loopwright-polyhedral)
