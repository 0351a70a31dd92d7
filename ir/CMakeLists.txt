loopwright_layer(loopwright-ir SOURCES Expr.cpp IndexAlgebra.cpp Tree.cpp)
