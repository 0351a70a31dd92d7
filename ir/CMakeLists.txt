loopwright_layer(loopwright-ir
  SOURCES Expr.cpp ExprPrinter.cpp IndexAlgebra.cpp Intervals.cpp LaneCode.cpp Path.cpp Tree.cpp)
