loopwright_layer(loopwright-polyhedral
  SOURCES Isl.cpp Lanes.cpp Legality.cpp Model.cpp Plan.cpp Solver.cpp Storage.cpp Witness.cpp
  USES loopwright-ir isl)
# isl's C++ bindings take longer to parse than most files that use them.
target_precompile_headers(loopwright-polyhedral PRIVATE <isl/cpp.h> <algorithm> <functional> <map>
                          <memory> <optional> <set> <string> <vector>)
