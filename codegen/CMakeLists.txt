loopwright_layer(loopwright-codegen
  SOURCES Code.cpp Dot.cpp FinalValues.cpp Footprint.cpp Guard.cpp HostArithmetic.cpp IslExprs.cpp
          LoopGenerator.cpp Names.cpp Printer.cpp Rows.cpp SourceText.cpp Unrolling.cpp
          kernels/Arguments.cpp kernels/Buffers.cpp kernels/KernelLowering.cpp
          kernels/LastValues.cpp kernels/LocalTiles.cpp kernels/MathErrors.cpp
          kernels/Outline.cpp kernels/Packing.cpp
          kernels/RegisterLowering.cpp kernels/StatementLowering.cpp kernels/Transfers.cpp
          kernels/Trees.cpp kernels/Vectorizer.cpp kernels/Waves.cpp kernels/Work.cpp
          offload/CallSite.cpp offload/Commands.cpp offload/ErrorChecks.cpp offload/Exactness.cpp
          offload/GraphDot.cpp offload/HostFunction.cpp
          offload/KernelSource.cpp offload/Offload.cpp offload/TaskGraph.cpp
          rewrite/LoopHeaders.cpp rewrite/NestText.cpp rewrite/Rewrite.cpp rewrite/UnitVariables.cpp
          threads/Functions.cpp threads/Optimize.cpp threads/Replace.cpp threads/VectorSpelling.cpp
          threads/Workspace.cpp
  USES loopwright-transforms)
target_precompile_headers(loopwright-codegen REUSE_FROM loopwright-polyhedral)
