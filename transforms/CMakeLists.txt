loopwright_layer(loopwright-transforms
  SOURCES ApplySteps.cpp CostModel.cpp CpuKernel.cpp DevicePlanner.cpp Explain.cpp GpuKernel.cpp
          Group.cpp LoopChain.cpp LoopNames.cpp NestFacts.cpp RegisterTiling.cpp Simplify.cpp
          Step.cpp
          Target.cpp steps/Parallel.cpp steps/Permute.cpp steps/Reverse.cpp steps/Skew.cpp
          steps/Tile.cpp
  USES loopwright-analyzer)
target_precompile_headers(loopwright-transforms REUSE_FROM loopwright-polyhedral)
