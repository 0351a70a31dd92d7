loopwright_layer(loopwright-ir SOURCES Expr.cpp ExprPrinter.cpp IndexAlgebra.cpp Path.cpp Tree.cpp)
