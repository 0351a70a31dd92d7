loopwright_layer(loopwright-polyhedral
  SOURCES Isl.cpp Lanes.cpp Legality.cpp Model.cpp Plan.cpp Solver.cpp Storage.cpp Witness.cpp
  USES loopwright-ir isl)
