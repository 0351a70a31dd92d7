loopwright_layer(loopwright-codegen
  SOURCES Code.cpp FinalValues.cpp Footprint.cpp Guard.cpp HostArithmetic.cpp IslExprs.cpp
          LoopGenerator.cpp Names.cpp Printer.cpp Rows.cpp SourceText.cpp
          offload/Buffers.cpp offload/CallSite.cpp offload/HostFunction.cpp
          offload/KernelLowering.cpp offload/KernelSource.cpp offload/LastValues.cpp
          offload/Offload.cpp offload/RegisterLowering.cpp offload/StatementLowering.cpp
          offload/TaskGraph.cpp offload/Vectorizer.cpp
          rewrite/LoopHeaders.cpp rewrite/NestText.cpp rewrite/Rewrite.cpp rewrite/UnitVariables.cpp
  USES loopwright-transforms)
target_precompile_headers(loopwright-codegen REUSE_FROM loopwright-polyhedral)
