loopwright_layer(loopwright-ir
  SOURCES Expr.cpp ExprPrinter.cpp IndexAlgebra.cpp LaneCode.cpp Path.cpp Tree.cpp)
